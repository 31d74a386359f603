#include "engine/pipeline_run.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "core/fault_point.hpp"
#include "core/log.hpp"
#include "core/vitals.hpp"
#include "engine/backfill.hpp"
#include "engine/batching.hpp"
#include "engine/term.hpp"
#include "state/marks.hpp"

namespace penstock {
namespace {

constexpr std::chrono::milliseconds save_interval{200};
constexpr std::chrono::seconds idle_before_trim{5};

std::unique_ptr<WorkerPool> own_workers(const PipelinePlan& plan) {
  const std::optional<ServerUse> use = plan.server_use();
  return use ? std::make_unique<WorkerPool>(use->needs_order ? 1 : WorkerPool::usable_cores()) : nullptr;
}

bool has_lost_lease(const Term* term) { return term != nullptr && term->lease().time_left() == Duration(); }

}  // namespace

PipelineRun::PipelineRun(const PipelinePlan& plan, StateStore& state, WorkerPool& workers, const RunOptions& options,
                         Meters& meters, const Term* term)
    : plan_(plan),
      state_(state),
      options_(options),
      term_(term),
      facts_{halted_, plan.dead_letters.window_size > 0 && plan.dead_letters.window_nack_threshold == 0},
      own_workers_(own_workers(plan)),
      retrier_(options.retry, draining_),
      held_(plan.lane_count()),
      intake_(
          plan, held_, own_workers_ ? *own_workers_ : workers, meters, facts_,
          [this](const auto& call) { return retrier_.run(plan_.id, halted_, call); }, [this] { wake(); }),
      gate_(plan, dead_letters_),
      refusals_(plan, dead_letters_, std::bind_front(&PipelineRun::keep_refused, this)),
      journal_(own(plan.id)) {
  for (const SourcePlan& source : plan.sources) {
    Context context = context_for(source, draining_);
    context.batch_records = batch_records(plan, source);
    sources_.push_back(source.factory.create(context));
  }
  for (std::size_t lane = 0; lane < plan.lane_count(); ++lane) {
    const DestinationPlan& destination = plan.lane(lane);
    Context context = context_for(destination, abandoned_);
    context.state_owner = own(context.state_owner);
    auto outlet =
        std::make_unique<Outlet>(destination, lane, std::move(context), retrier_, refusals_, meters.lanes[lane]);
    lanes_.push_back(
        std::make_unique<Lane>(std::move(outlet), gathering_for(plan, destination.common), [this] { wake(); }));
  }
}

Context PipelineRun::context_for(const ComponentPlan& connector, const StopSignal& stop) const {
  Context context{connector.full_id, state_, state_owner(plan_, connector), stop, options_.once};
  context.tenure = term_;
  return context;
}

std::string PipelineRun::own(std::string name) const { return term_ == nullptr ? name : term_->own(std::move(name)); }

void PipelineRun::run() {
  const Result<std::vector<Resume>> partitions = open();
  if (!partitions.ok()) {
    if (partitions.error().kind != Error::Kind::transient) fail(partitions.error());
    return;
  }
  sources_running_ = sources_.size();
  lanes_running_ = lanes_.size();
  destinations_running_ = plan_.destinations.size();
  std::vector<std::jthread> threads;
  threads.reserve(lanes_.size() + sources_.size());
  for (const auto& lane : lanes_) {
    threads.emplace_back([&] {
      if (const Status status = lane->run(); !status.ok()) fail(status.error());
      if (&lane < lanes_.data() + plan_.destinations.size()) --destinations_running_;
      --lanes_running_;
      wake();
    });
  }
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    threads.emplace_back([&, index] {
      const Status status = read_source(index, *partitions);
      if (!status.ok() && status.error().kind != Error::Kind::transient) {
        // The other sources of a single pass have an end of their own, and may as well reach it.
        options_.once ? record_failure(status.error()) : fail(status.error());
      }
      --sources_running_;
      wake();
    });
  }
  supervise();
}

Result<std::vector<Resume>> PipelineRun::open() {
  for (std::size_t index = 0; index < lanes_.size(); ++index)
    held_[index] = PENSTOCK_TRY(lanes_[index]->outlet().open(draining_));
  return retrier_.get<std::vector<Resume>>(plan_.id, draining_, [&]() -> Result<std::vector<Resume>> {
    if (term_ != nullptr) PENSTOCK_TRY(term_->settle(held_));
    const Marks queue = plan_.dead_letters.destination ? held_.back() : Marks();
    std::array<Marks, 2> failures;
    failures[0] = PENSTOCK_TRY(gate_.open(state_));
    failures[1] = PENSTOCK_TRY(journal_.open(state_, queue));
    std::vector<Resume> partitions = plan_resume(PENSTOCK_TRY(load_marks(state_, plan_.id)), held_, failures);
    PENSTOCK_TRY(backfill_tables({plan_, state_, partitions, held_,
                                  [this](const ComponentPlan& each) { return context_for(each, draining_); }}));
    return partitions;
  });
}

Status PipelineRun::read_source(std::size_t index, const std::vector<Resume>& partitions) {
  const SourcePlan& plan = plan_.sources[index];
  Source& source = *sources_[index];
  std::vector<Resume> resumes;
  std::ranges::copy_if(partitions, std::back_inserter(resumes),
                       [name = state_name(plan)](const Resume& resume) { return resume.furthest.source == name; });
  PENSTOCK_TRY(retrier_.run(plan.full_id, draining_, [&] { return source.open(resumes); }));
  while (true) {
    Recycler<Batch>::Loan batch = intake_.next_batch(index);
    const Clock::time_point started = Clock::now();
    const Source::Read read = PENSTOCK_TRY(retrier_.get<Source::Read>(plan.full_id, draining_, [&] {
      batch->clear();
      const vitals::Waiting waiting(vitals::Waiting::For::news);
      return source.read(*batch);
    }));
    const bool is_empty = batch->records.empty() && !batch->retires_partition;
    if (!is_empty) intake_.submit(index, std::move(batch), Clock::now() - started);
    if (read == Source::Read::ended || (is_empty && draining_.raised())) return {};
  }
}

void PipelineRun::supervise() {
  bool can_store = true;
  const auto attempt = [&](const Status& status) {
    if (!status.ok()) fail(status.error());
    can_store = status.ok();
  };
  Clock::time_point next_save = Clock::now() + save_interval;
  std::optional<Clock::time_point> next_trim;
  while (true) {
    const bool sources_ended = sources_running_ == 0;
    const bool lanes_ended = lanes_running_ == 0;
    if (auto parcels = intake_.take_ready(); can_store && !parcels.empty()) {
      attempt(release(std::move(parcels)));
      next_trim = Clock::now() + idle_before_trim;
    }
    const bool all_released = sources_ended && !intake_.is_busy();
    if (all_released) close_lanes();

    const bool ends = all_released && lanes_ended;
    const auto can_save = [&] { return can_store && ledger_.has_any_through(durable_sequence()); };
    const bool is_awaited = !awaited_.empty() && awaited_.front() <= durable_sequence();
    if (can_save() && (ends || is_awaited || Clock::now() >= next_save)) {
      attempt(save_positions());
      next_save = Clock::now() + save_interval;
    }
    if (ends) return;
    if (next_trim && Clock::now() >= *next_trim) {
      intake_.trim();
      next_trim.reset();
    }
    wait_for_event(can_save() ? next_save : next_trim);
  }
}

void PipelineRun::close_lanes() {
  // The dead-letter queue's stays open while a destination may still refuse a record.
  const bool only_queue_runs = destinations_running_ == 0;
  std::ranges::for_each(std::span(lanes_).first(only_queue_runs ? lanes_.size() : plan_.destinations.size()),
                        &Lane::close);
}

Status PipelineRun::keep_refused(const DeadLetter& letter, const Mark& batch_end, const Encoded* for_queue) {
  StateChanges changes{.dead_letters = {letter}};
  journal_.note_batch(batch_end, changes);
  const std::optional<Mark> mark = for_queue == nullptr ? std::nullopt : journal_.number(letter, changes);
  PENSTOCK_TRY(commit(changes));
  return mark ? lanes_.back()->outlet().write_aside(*for_queue, *mark) : Status();
}

Status PipelineRun::release(std::vector<std::shared_ptr<Parcel>> parcels) {
  StateChanges changes;
  const bool was_open = !gate_.closed_by();
  std::vector<std::shared_ptr<const Parcel>> passed;
  for (std::shared_ptr<Parcel>& parcel : parcels) {
    if (gate_.pass(*parcel, changes)) passed.push_back(std::move(parcel));
  }
  if (was_open && gate_.closed_by()) {
    fail(*gate_.closed_by());
    halted_.raise();
  }
  // Before any destination's mark can move past them: after a crash, the failed records might not fail again.
  PENSTOCK_TRY(commit(changes));

  const bool more_in_work = intake_.is_busy();
  for (const auto& parcel : passed) {
    ledger_.add(parcel->sequence, parcel->end.mark);
    if (parcel->is_awaited) awaited_.push_back(parcel->sequence);
    for (const auto& lane : lanes_) lane->push(parcel, more_in_work || parcel != passed.back());
  }
  return {};
}

Status PipelineRun::save_positions() {
  const std::uint64_t durable = durable_sequence();
  const Marks settled = ledger_.settle_through(durable);
  awaited_.erase(awaited_.begin(), std::ranges::upper_bound(awaited_, durable));
  StateChanges changes;
  for (const auto& [key, mark] : settled) save_mark(changes, plan_.id, mark);
  fault_point("position.due");
  journal_.settle(settled, changes);
  PENSTOCK_TRY(commit(changes));
  fault_point("position.saved");
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    const std::string source = state_name(plan_.sources[index]);
    for (const auto& [key, mark] : settled) {
      if (mark.source == source) sources_[index]->acknowledge(mark);
    }
  }
  fault_point("source.told");
  return {};
}

Status PipelineRun::commit(const StateChanges& changes) {
  return retrier_.run(plan_.id, abandoned_, [&] { return state_.commit(changes); });
}

std::uint64_t PipelineRun::durable_sequence() const {
  std::uint64_t lowest = UINT64_MAX;
  for (const auto& lane : lanes_) lowest = std::min(lowest, lane->durable());
  return lowest;
}

void PipelineRun::drain() { draining_.raise(); }

void PipelineRun::abandon() {
  drain();
  abandoned_.raise();
  halted_.raise();
}

bool PipelineRun::waits_needlessly() const {
  return !abandoned_.raised() && retrier_.trouble() && std::ranges::all_of(sources_, &Source::can_read_again);
}

void PipelineRun::fail(const Error& error) {
  record_failure(error);
  drain();
}

void PipelineRun::record_failure(const Error& error) {
  (has_lost_lease(term_) ? log::debug : log::error)(error.text());
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = error;
}

void PipelineRun::wake() {
  {
    const std::scoped_lock lock(mutex_);
    has_event_ = true;
  }
  changed_.notify_one();
}

void PipelineRun::wait_for_event(std::optional<Clock::time_point> until) {
  std::unique_lock lock(mutex_);
  const auto has_event = [&] { return has_event_; };
  if (until) {
    changed_.wait_until(lock, *until, has_event);
  } else {
    changed_.wait(lock, has_event);
  }
  has_event_ = false;
}

PipelineStatus PipelineRun::status() const {
  PipelineStatus status{.id = plan_.id,
                        .records_read = intake_.records_read(),
                        .dead_letters = dead_letters_.count(),
                        .progress = 1.0,
                        .trouble = retrier_.trouble(),
                        .recoveries = retrier_.recoveries()};
  for (const auto& lane : std::span(lanes_).first(plan_.destinations.size())) {
    const Outlet& outlet = lane->outlet();
    status.written.push_back({outlet.plan().id, outlet.records_written(), outlet.bytes_written()});
  }
  for (const auto& source : sources_) status.progress = std::min(status.progress, source->progress());
  const std::scoped_lock lock(mutex_);
  if (has_lost_lease(term_)) {
    status.trouble = "it has lost its lease";  // Whatever failed, it will look for a seat again.
  } else {
    status.failure = failure_;
  }
  return status;
}

}  // namespace penstock
