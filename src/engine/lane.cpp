#include "engine/lane.hpp"

#include <algorithm>
#include <deque>

namespace penstock {
namespace {

using namespace std::chrono_literals;

// Under load, writes are gathered up to this size or age, since each has a fixed cost such as a commit.
constexpr std::size_t group_bytes = std::size_t{4} << 20;
constexpr auto group_age = 20ms;
constexpr auto sync_delay = 250ms;

}  // namespace

Lane::Lane(const DestinationPlan& plan, std::size_t output, Context context, Retrier& retrier,
           std::function<void()> on_durable)
    : plan_(plan),
      output_(output),
      context_(std::move(context)),
      retrier_(retrier),
      on_durable_(std::move(on_durable)),
      destination_(plan.factory.create(context_)),
      pacer_(plan.common) {}

Result<Marks> Lane::open(const StopSignal& give_up) {
  return retrier_.get<Marks>(plan_.full_id, give_up, [&] { return destination_->open(); });
}

void Lane::push(std::shared_ptr<const Parcel> parcel, bool more_coming) {
  std::unique_lock lock(mutex_);
  if (closed_) return;
  queued_bytes_ += parcel->outputs[output_]->bytes.size();
  queue_.push_back(std::move(parcel));
  const bool may_wait = more_coming && queued_bytes_ < group_bytes;
  if (may_wait && write_due_) return;
  write_due_ = Clock::now() + (may_wait ? group_age : 0ms);
  lock.unlock();
  changed_.notify_one();
}

void Lane::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

Status Lane::run() {
  Status status = deliver();
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  queue_.clear();
  return status;
}

Status Lane::deliver() {
  std::uint64_t accepted = 0;
  for (bool open = true; open;) {
    Group group;
    open = take(group);
    PENSTOCK_TRY(write(group));
    if (!group.empty()) accepted = group.back()->sequence;
    group.clear();

    if (sync_due_ && (!open || Clock::now() >= *sync_due_)) {
      PENSTOCK_TRY(retrier_.run(plan_.full_id, context_.stop, [&] { return destination_->sync(); }));
      sync_due_.reset();
    }
    if (!sync_due_ && durable_.exchange(accepted) != accepted) on_durable_();
  }
  return retrier_.run(plan_.full_id, context_.stop, [&] { return destination_->close(); });
}

bool Lane::take(Group& group) {
  std::unique_lock lock(mutex_);
  while (!closed_) {
    if (!write_due_ && !sync_due_) {
      changed_.wait(lock);
      continue;
    }
    const auto due =
        std::min(write_due_.value_or(Clock::time_point::max()), sync_due_.value_or(Clock::time_point::max()));
    if (Clock::now() >= due) break;
    changed_.wait_until(lock, due);
  }
  group.swap(queue_);
  queued_bytes_ = 0;
  write_due_.reset();
  return !closed_;
}

Status Lane::write(const Group& group) {
  std::vector<Delivery> deliveries;
  std::deque<Mark> inner_marks;
  for (const auto& parcel : group) {
    // A parcel with nothing for this lane needs no mark: read again, it would again hold nothing.
    if (parcel->mark.retired) deliveries.push_back({.mark = &parcel->mark});
    const std::vector<Encoded::Section>& sections = parcel->outputs[output_]->sections;
    for (const Encoded::Section& section : sections) {
      const Mark* mark = &section == &sections.back() ? &parcel->mark : nullptr;
      if (mark == nullptr && section.whole_through) {
        // The parcel's note vouches for all of the source up to its end, and so for this part too.
        inner_marks.push_back(parcel->mark);
        inner_marks.back().offset = *section.whole_through;
        mark = &inner_marks.back();
      }
      deliveries.push_back({section.bytes, section.ends, mark, section.layout.get()});
    }
  }
  for (std::span rest(deliveries); !rest.empty();) {
    const std::span next = rest.first(pacer_.limits() ? 1 : rest.size());
    rest = rest.subspan(next.size());
    if (pacer_.limits() && !context_.stop.sleep_for(pacer_.reserve(next.front().ends.size(), Clock::now()))) {
      return fatal_error(plan_.full_id + ": sdk.rate.perSecond left no time to write all records before the stop");
    }
    PENSTOCK_TRY(retrier_.run(plan_.full_id, context_.stop, [&] { return destination_->write(next); }));
    if (!sync_due_) sync_due_ = Clock::now() + sync_delay;
    for (const Delivery& delivery : next) {
      records_written_ += delivery.ends.size();
      bytes_written_ += delivery.bytes.size();
    }
  }
  return {};
}

}  // namespace penstock
