#include "engine/gate.hpp"

#include <algorithm>

#include "state/marks.hpp"

namespace penstock {

Gate::Gate(const PipelinePlan& plan, DeadLetterLog& log)
    : plan_(plan),
      log_(log),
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
    if (!std::prev(last)->letter || !window_.admit(parcel.number_of(origin))) {
      closed_by_ = stopping_error(std::prev(last)->error, plan_.dead_letters);
      deliver = cut(parcel, origin);
      break;
    }
    for (; first != last; ++first) {
      log_.add(*first);
      changes.dead_letters.push_back(std::move(*first->letter));
    }
  }
  const Mark& mark = parcel.end.mark;
  const auto held = held_.find(mark.key());
  const bool is_new = held == held_.end() || mark.is_past(held->second);
  if (mark.retired || (is_new && changes.dead_letters.size() > letters_before)) save_mark(changes, state_owner_, mark);
  parcel.failures.clear();
  if (!plan_.has_transactional_lane()) parcel.batch.reset();
  return deliver;
}

bool Gate::cut(Parcel& parcel, std::uint32_t origin) const {
  const std::optional<Parcel::End> end = parcel.end_before(origin);
  if (!end) return false;
  parcel.end = *end;
  for (std::size_t lane = 0; lane < parcel.outputs.size(); ++lane) {
    parcel.outputs[lane]->cut_at(end->record_count);
    parcel.outputs[lane]->seal(*plan_.lane(lane).factory.make_encoder(), parcel.batch->offsets);
  }
  return true;
}

}  // namespace penstock
