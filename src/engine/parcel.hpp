#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/batch.hpp"
#include "engine/budget.hpp"
#include "engine/flow.hpp"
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

  Parcel(Budget& memory_budget, Budget& work_budget) : memory(memory_budget), work(work_budget) {}

  // First, so that they are given back only after the memory that they stand for.
  Budget::Share memory;
  Budget::Share work;

  /// Counts a pipeline's parcels from 1, in the order in which they were read.
  std::uint64_t sequence = 0;
  std::size_t source = 0;
  std::size_t record_count = 0;
  /// Past the worker it is kept only if records failed, since the gate may then have to cut it.
  Recycler<Batch>::Loan batch;
  Mark mark;
  /// One for each lane: the destinations in order, then the dead-letter queue's.
  std::vector<Recycler<Encoded>::Loan> outputs;
  std::vector<FailedRecord> failures;  ///< In source order.

  /// Moves the mark to just after the batch's first `count` records. False if the source has no such mark.
  bool mark_after(std::size_t count) {
    if (count == 0 && !batch->start) return false;
    mark.offset = count == 0 ? *batch->start : batch->offsets[count - 1];
    mark.note = batch->note_after ? batch->note_after(count) : "";
    return true;
  }
};

}  // namespace penstock
