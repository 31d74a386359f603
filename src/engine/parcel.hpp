#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/batch.hpp"
#include "engine/budget.hpp"
#include "engine/flow.hpp"
#include "engine/meters.hpp"
#include "engine/recycler.hpp"
#include "state/store.hpp"

namespace penstock {

/// One batch on its way from a source, through a worker and the gate, to every lane.
struct Parcel {
  struct FailedRecord {
    std::uint32_t origin = 0;
    /// Names the step and the place in the source.
    Error error;
    /// Nothing if the record cannot be kept, or the window would never admit it.
    std::optional<DeadLetter> letter;
  };
  /// The place after a batch's first records.
  struct End {
    std::uint32_t record_count = 0;
    Mark mark;
    bool is_inside_transaction = false;
  };

  Parcel(Budget& memory_budget, Budget& work_budget) : memory(memory_budget), work(work_budget) {}

  // First, so that they are given back only after the memory that they stand for.
  Budget::Share memory;
  Budget::Share work;
  std::unique_ptr<Meters::Passage> passage;

  /// Counts a pipeline's parcels from 1, in the order in which they were read.
  std::uint64_t sequence = 0;
  /// The records that the pipeline read before these.
  std::uint64_t records_before = 0;
  /// The origins of the markers that do not count as records, ascending.
  std::vector<std::uint32_t> not_changes;
  std::size_t source = 0;
  bool is_awaited = false;  ///< As in Batch.
  /// Past the worker it is kept only if records failed or may yet be refused.
  Recycler<Batch>::Loan batch;
  End end;
  /// One for each lane.
  std::vector<Recycler<Encoded>::Loan> outputs;
  std::vector<FailedRecord> failures;  ///< In source order.
  /// What decoding, the steps and encoding made of the batch.
  std::size_t made_bytes = 0;

  /// Nothing if the source has no mark for that place.
  [[nodiscard]] std::optional<End> end_after(std::uint32_t count) const;
  /// Where to stop for a failed record: before it, and before all that this batch has of its transaction.
  [[nodiscard]] std::optional<End> end_before(std::uint32_t origin) const;
  /// The running number of a record, for the dead-letter window.
  [[nodiscard]] std::uint64_t number_of(std::uint32_t origin) const;
};

}  // namespace penstock
