#include "engine/outlet.hpp"

#include <algorithm>
#include <deque>

#include "engine/refusal_journal.hpp"
#include "plugin/pipelined.hpp"

namespace penstock {
namespace {

constexpr std::chrono::milliseconds sync_delay{250};

}  // namespace

Outlet::Outlet(const DestinationPlan& plan, std::size_t output, Context context, Retrier& retrier, Refusals& refusals,
               Meter& meter)
    : plan_(plan),
      output_(output),
      context_(std::move(context)),
      retrier_(retrier),
      refusals_(refusals),
      meter_(meter),
      pacer_(plan.common) {
  context_.refuse = std::bind_front(&Outlet::refuse, this);
  destination_ = plan.factory.create(context_);
}

Result<Marks> Outlet::open(const StopSignal& give_up) {
  return retrier_.get<Marks>(plan_.full_id, give_up, [&] { return destination_->open(); });
}

Status Outlet::call(const std::function<Status()>& action) {
  const std::scoped_lock lock(destination_mutex_);
  return retrier_.run(plan_.full_id, context_.stop, action);
}

Status Outlet::write(const Group& group) {
  if (group.empty()) return {};
  const std::uint64_t records_before = records_written_;
  const std::uint64_t bytes_before = bytes_written_;
  const Clock::time_point started = Clock::now();
  Status status = plan_.factory.is_transactional ? write_transactions(group) : write_sections(group);
  meter_.count_moved(records_written_ - records_before, bytes_written_ - bytes_before, Clock::now() - started);
  return status;
}

Status Outlet::sync() {
  PENSTOCK_TRY(call([&] { return destination_->sync(); }));
  sync_due_.reset();
  durable_ = accepted_;
  return {};
}

Status Outlet::close() {
  return call([&] { return destination_->close(); });
}

Status Outlet::write_aside(const Encoded& records, const Mark& mark) {
  const Encoded::Section& only = records.sections.front();
  const Delivery delivery{.bytes = only.bytes, .ends = only.ends, .mark = &mark, .layout = only.layout.get()};
  const Clock::time_point started = Clock::now();
  PENSTOCK_TRY(call([&] { return destination_->write({&delivery, 1}); }));
  meter_.count_moved(only.ends.size(), only.bytes.size(), Clock::now() - started);
  return call([&] { return destination_->sync(); });
}

Status Outlet::send(std::span<const Delivery> deliveries) {
  const std::size_t at_once = pacer_.limits() ? 1 : deliveries.size();
  for (; !deliveries.empty(); deliveries = deliveries.subspan(at_once)) {
    if (pacer_.limits() && !context_.stop.sleep_for(pacer_.reserve(deliveries.front().ends.size(), Clock::now()))) {
      return fatal_error(plan_.full_id + ": sdk.rate.perSecond left no time to write all records before the stop");
    }
    PENSTOCK_TRY(call([&] { return destination_->write(deliveries.first(at_once)); }));
  }
  return {};
}

Status Outlet::write_sections(const Group& group) {
  std::vector<Delivery> deliveries;
  std::deque<Mark> inner_marks;
  for (const auto& parcel : group) {
    // A parcel with nothing for this lane needs no mark: read again, it would again hold nothing.
    if (parcel->end.mark.retired) deliveries.push_back({.mark = &parcel->end.mark});
    const std::vector<Encoded::Section>& sections = parcel->outputs[output_]->sections;
    for (const Encoded::Section& section : sections) {
      const Mark* mark = &section == &sections.back() ? &parcel->end.mark : nullptr;
      if (mark == nullptr && section.whole_through) {
        // The parcel's note vouches for all of the source up to its end, and so for this part too.
        inner_marks.push_back(parcel->end.mark);
        inner_marks.back().offset = *section.whole_through;
        mark = &inner_marks.back();
      }
      deliveries.push_back({section.bytes, section.ends, mark, section.layout.get()});
    }
  }
  PENSTOCK_TRY(send(deliveries));
  for (const Delivery& delivery : deliveries) {
    records_written_ += delivery.ends.size();
    bytes_written_ += delivery.bytes.size();
  }
  accept(group, !deliveries.empty());
  return {};
}

void Outlet::accept(std::span<const std::shared_ptr<const Parcel>> parcels, bool needs_sync) {
  if (needs_sync && !sync_due_) sync_due_ = Clock::now() + sync_delay;
  if (sync_due_ && std::ranges::any_of(parcels, &Parcel::is_awaited)) sync_due_ = Clock::now();
  accepted_ = parcels.back()->sequence;
  if (!sync_due_) durable_ = accepted_;
}

Status Outlet::write_transactions(const Group& group) {
  std::vector<Delivery> deliveries;
  for (const auto& parcel : group) {
    const Encoded& output = *parcel->outputs[output_];
    const bool others_inside = sources_inside_transaction_.size() > sources_inside_transaction_.count(parcel->source);
    sources_inside_transaction_.erase(parcel->source);
    if (parcel->end.is_inside_transaction) sources_inside_transaction_.insert(parcel->source);
    deliveries.push_back({.bytes = output.bytes.view(),
                          .ends = output.ends,
                          .mark = &parcel->end.mark,
                          .is_inside_transaction = others_inside || parcel->end.is_inside_transaction});
  }
  // What can be committed goes first, by itself. With a rate limit, so does every delivery.
  for (std::size_t first = 0, count = 0; first < group.size(); first += count) {
    const std::span rest = std::span(deliveries).subspan(first);
    const auto last_end =
        std::find_if(rest.rbegin(), rest.rend(), [](auto& each) { return !each.is_inside_transaction; });
    count = pacer_.limits()           ? 1
            : last_end == rest.rend() ? rest.size()
                                      : static_cast<std::size_t>(rest.rend() - last_end);
    PENSTOCK_TRY(write_whole(rest.first(count), std::span(group).subspan(first, count)));
  }
  return {};
}

Status Outlet::write_whole(std::span<Delivery> deliveries, std::span<const std::shared_ptr<const Parcel>> parcels) {
  writing_ = parcels;
  dead_lettered_.clear();
  Status status = send(deliveries);
  if (stopped_at_) return write_until_stop(deliveries);
  PENSTOCK_TRY(std::move(status));

  for (const auto& parcel : parcels) {
    uncommitted_records_ +=
        static_cast<std::uint64_t>(std::ranges::count_if(parcel->outputs[output_]->records, &Record::is_change));
  }
  uncommitted_records_ -= dead_lettered_.size();
  if (deliveries.back().is_inside_transaction) return {};
  records_written_ += std::exchange(uncommitted_records_, 0);
  const auto* const pipelined = dynamic_cast<const Pipelined*>(destination_.get());
  const std::scoped_lock lock(destination_mutex_);
  accept(parcels, plan_.factory.commits_at_sync || (pipelined != nullptr && pipelined->has_write_in_flight()));
  return {};
}

/// A refusal undid the whole write. What came before it is still delivered, as it is when the gate closes.
Status Outlet::write_until_stop(std::span<Delivery> deliveries) {
  const auto [parcel, index] = *std::exchange(stopped_at_, std::nullopt);
  const Error cause = *stopped_by_;
  const auto failed = std::ranges::find(deliveries, &parcel->end.mark, &Delivery::mark);
  auto count = static_cast<std::size_t>(failed - deliveries.begin());

  const std::vector<std::uint32_t>& origins = parcel->outputs[output_]->origins;
  const std::optional<Parcel::End> end = parcel->end_before(origins[index]);
  const bool is_only_source =
      std::ranges::all_of(writing_, [&](auto& each) { return each->source == writing_[0]->source; }) &&
      sources_inside_transaction_.size() == sources_inside_transaction_.count(parcel->source);
  if (end && !end->is_inside_transaction && (is_only_source || !failed->is_inside_transaction)) {
    const auto kept = std::ranges::lower_bound(origins, end->record_count) - origins.begin();
    *failed = {.bytes = failed->bytes, .ends = failed->ends.first(static_cast<std::size_t>(kept)), .mark = &end->mark};
    ++count;
  }
  while (count > 0 && deliveries[count - 1].is_inside_transaction) --count;
  if (send(deliveries.first(count)).ok() && count > 0) {
    for (const Delivery& delivery : deliveries.first(count)) uncommitted_records_ += delivery.ends.size();
    records_written_ += uncommitted_records_ - dead_lettered_.size();
  }
  return cause;
}

Status Outlet::refuse(const Delivery& delivery, std::size_t index, const Error& error) {
  // What is written aside comes from another lane's thread.
  if (delivery.mark->source == RefusalJournal::mark_source)
    return fatal_error("the dead-letter queue refuses it: " + error.message, error.remedy);
  const auto parcel = std::ranges::find(writing_, delivery.ends.data(),
                                        [&](const auto& each) { return each->outputs[output_]->ends.data(); });
  if (parcel == writing_.end()) return fatal_error(error.message, error.remedy);
  const Entry entry{parcel->get(), index};
  if (dead_lettered_.contains(entry)) return {};  // The write is being repeated.
  meter_.count_refused();
  Status status = refusals_.admit(**parcel, output_, index, error);
  if (status.ok()) {
    dead_lettered_.insert(entry);
  } else {
    stopped_at_ = entry;
    stopped_by_ = status.error();
  }
  return status;
}

}  // namespace penstock
