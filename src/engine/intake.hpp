#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/parcel.hpp"
#include "engine/transformer.hpp"
#include "engine/worker_pool.hpp"

namespace penstock {

/// Takes batches from a pipeline's sources, has them transformed on all cores, and gives them back as parcels in
/// the order in which they came. Owns the memory of all parcels, which must not outlive it. Thread-safe.
class Intake {
 public:
  /// `held` is as for Transformer. `on_ready` is called on a worker when `take_ready` may have something new.
  Intake(const PipelinePlan& plan, std::span<const Marks> held, WorkerPool& workers, Meters& meters,
         const RunFacts& run, Transformer::Repeat repeat, std::function<void()> on_ready);

  /// Waits until the pipeline has room for another batch.
  Recycler<Batch>::Loan next_batch(std::size_t source);
  void submit(std::size_t source, Recycler<Batch>::Loan batch, Meter::Seconds reading_time);
  std::vector<std::shared_ptr<Parcel>> take_ready();

  /// Whether parcels were submitted and not yet taken.
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] std::uint64_t records_read() const { return records_read_; }
  /// Gives back the memory that a past rush left behind.
  void trim();

 private:
  struct Slot {
    std::shared_ptr<Parcel> parcel;
    bool ready = false;
  };

  void transform(Slot& slot);

  const PipelinePlan& plan_;
  WorkerPool& workers_;
  Meters& meters_;
  Transformer::Repeat repeat_;
  std::function<void()> on_ready_;
  /// With a rate limit, parcels are counted, not weighed, so that a drain does not have minutes of work ahead.
  bool paced_;
  Budget memory_;
  Budget work_;
  std::vector<std::atomic<std::size_t>> advised_records_;  // By source.
  Recycler<Batch> batches_;
  Recycler<Encoded> buffers_;
  Recycler<Transformer> transformers_;

  mutable std::mutex mutex_;
  std::deque<Slot> slots_;
  std::uint64_t last_sequence_ = 0;
  std::atomic<std::uint64_t> records_read_ = 0;
};

}  // namespace penstock
