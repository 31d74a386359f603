#include "engine/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/log.hpp"
#include "core/text.hpp"
#include "state/marks.hpp"

namespace penstock {

Gate::Gate(const PipelinePlan& plan)
    : plan_(plan),
      state_owner_(plan.id + "/dead-letters"),
      window_(plan.dead_letters.window_size, plan.dead_letters.window_nack_threshold) {}

Result<Marks> Gate::open(StateStore& state) { return held_ = PENSTOCK_TRY(load_marks(state, state_owner_)); }

bool Gate::pass(Parcel& parcel, StateChanges& changes) {
  if (closed_by_) return false;
  const std::size_t letters_before = changes.dead_letters.size();
  bool deliver = true;
  // A source record counts once, however many of its pieces or branches failed.
  for (auto first = parcel.failures.begin(); first != parcel.failures.end();) {
    const std::uint32_t origin = first->origin;
    const auto last = std::find_if(first, parcel.failures.end(), [&](auto& each) { return each.origin != origin; });
    if (!std::prev(last)->letter || !window_.admit(records_passed_ + origin)) {
      close(std::prev(last)->error);
      deliver = parcel.mark_after(origin);
      parcel.record_count = origin;
      for (std::size_t lane = 0; lane < parcel.outputs.size(); ++lane) {
        const DestinationPlan& plan =
            lane < plan_.destinations.size() ? plan_.destinations[lane] : *plan_.dead_letters.destination;
        parcel.outputs[lane]->cut_at(origin);
        parcel.outputs[lane]->seal(*plan.factory.make_encoder(), parcel.batch->offsets);
      }
      break;
    }
    for (; first != last; ++first) {
      log_dead_letter(*first);
      changes.dead_letters.push_back(std::move(*first->letter));
    }
  }
  const auto held = held_.find(parcel.mark.key());
  const bool is_new = held == held_.end() || parcel.mark.is_past(held->second);
  if (parcel.mark.retired || (is_new && changes.dead_letters.size() > letters_before)) {
    save_mark(changes, state_owner_, parcel.mark);
  }
  records_passed_ += parcel.record_count;
  parcel.failures.clear();
  parcel.batch.reset();
  return deliver;
}

void Gate::close(const Error& cause) {
  closed_by_ = cause;
  if (cause.kind != Error::Kind::record) return;
  const DeadLetterPlan& queue = plan_.dead_letters;
  if (queue.window_nack_threshold > 0) {
    closed_by_->message += fmt::format(" (more than {} of the last {} failed)", queue.window_nack_threshold,
                                       describe_count(queue.window_size, "record"));
  }
  closed_by_->remedy +=
      std::string(cause.remedy.empty() ? "" : "; ") +
      "nothing from this record on was delivered, and `dead-letter-queue: {window-size: 0}` sets such records aside";
}

void Gate::log_dead_letter(const Parcel::FailedRecord& failure) {
  constexpr std::uint64_t always_logged = 100;
  ++letters_logged_;
  if (letters_logged_ <= always_logged || log::enabled(log::Level::debug)) {
    log::warn("dead letter: " + failure.error.text());
    log::write(log::Level::debug, "dead letter", {{"record", failure.letter->record, true}});
  } else if (std::has_single_bit(letters_logged_)) {
    log::warn(
        fmt::format("{} so far, the latest: {}", describe_count(letters_logged_, "dead letter"), failure.error.text()));
  }
}

}  // namespace penstock
