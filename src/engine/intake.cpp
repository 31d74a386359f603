#include "engine/intake.hpp"

#include "engine/batching.hpp"
#include "engine/pacer.hpp"
#include "engine/positions.hpp"

namespace penstock {
namespace {

constexpr std::size_t bytes_in_flight = std::size_t{12} << 20;
/// Enough to keep every worker busy. Reading further ahead would only push batches out of the cache.
constexpr std::size_t parcels_per_worker = 2;
constexpr std::size_t paced_parcels_in_flight = 2;

}  // namespace

Intake::Intake(const PipelinePlan& plan, std::span<const Marks> held, WorkerPool& workers, Meters& meters,
               const RunFacts& run, Transformer::Repeat repeat, std::function<void()> on_ready)
    : plan_(plan),
      workers_(workers),
      meters_(meters),
      repeat_(std::move(repeat)),
      on_ready_(std::move(on_ready)),
      paced_(is_paced(plan)),
      memory_(bytes_in_flight),
      work_(paced_ ? paced_parcels_in_flight : workers.size() * parcels_per_worker),
      advised_records_(plan.sources.size()),
      transformers_(
          [this, held, &run] { return std::make_unique<Transformer>(plan_, held, buffers_, repeat_, meters_, run); }) {
  for (auto& advised : advised_records_) advised = Batch::max_records;
}

Recycler<Batch>::Loan Intake::next_batch(std::size_t source) {
  memory_.wait_for_room();
  work_.wait_for_room();
  Recycler<Batch>::Loan batch = batches_.borrow();
  batch->advised_records = advised_records_[source];
  return batch;
}

void Intake::submit(std::size_t source, Recycler<Batch>::Loan batch, Meter::Seconds reading_time) {
  auto parcel = std::make_shared<Parcel>(memory_, work_);
  parcel->memory.set(batch->reserved_bytes());
  // The first batch is in work alone, so that a format which takes its header from a record gets the first one.
  parcel->work.set(records_read_ == 0 && !paced_ ? workers_.size() * parcels_per_worker : 1);
  parcel->source = source;
  parcel->is_awaited = batch->is_awaited;
  parcel->passage = meters_.count_read(source, *batch, reading_time);
  parcel->end.mark = {.source = state_name(plan_.sources[source]),
                      .partition = batch->partition,
                      .epoch = batch->epoch,
                      .retired = batch->retires_partition};
  for (const Record& record : batch->records) {
    if (!record.is_change()) parcel->not_changes.push_back(record.origin);
  }
  const std::uint64_t changes = batch->records.size() - parcel->not_changes.size();
  parcel->batch = std::move(batch);

  std::unique_lock lock(mutex_);
  parcel->records_before = records_read_.fetch_add(changes);
  parcel->sequence = ++last_sequence_;
  Slot& slot = slots_.emplace_back(Slot{std::move(parcel)});
  lock.unlock();
  workers_.submit([this, &slot] { transform(slot); });
}

void Intake::transform(Slot& slot) {
  transformers_.borrow()->transform(*slot.parcel);
  if (const Parcel& parcel = *slot.parcel; parcel.end.record_count > 0)
    advised_records_[parcel.source] = records_within_memory(parcel.end.record_count, parcel.made_bytes);
  if (!paced_) slot.parcel->work.set(0);
  // The call is made under the lock because the pipeline may end as soon as this slot is seen to be ready.
  const std::scoped_lock lock(mutex_);
  slot.ready = true;
  if (&slot == &slots_.front()) on_ready_();
}

std::vector<std::shared_ptr<Parcel>> Intake::take_ready() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Parcel>> ready;
  for (; !slots_.empty() && slots_.front().ready; slots_.pop_front()) ready.push_back(std::move(slots_.front().parcel));
  return ready;
}

bool Intake::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return !slots_.empty();
}

void Intake::trim() {
  batches_.trim();
  buffers_.trim();
}

}  // namespace penstock
