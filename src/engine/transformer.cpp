#include "engine/transformer.hpp"

#include <algorithm>

namespace penstock {

Transformer::Transformer(const PipelinePlan& plan, std::span<const Marks> held, Recycler<Encoded>& buffers,
                         const Repeat& repeat, Meters& meters, const RunFacts& run)
    : plan_(plan),
      held_(held),
      buffers_(buffers),
      repeat_(repeat),
      meters_(meters),
      flow_(plan, {}, &run),
      letters_(plan) {}

void Transformer::transform(Parcel& parcel) {
  if (!parcel.batch->records.empty()) parcel.end = *parcel.end_after(parcel.batch->records.back().origin + 1);
  // If it is given up, the last failure stops the pipeline like any other.
  if (!run_steps(parcel).ok()) std::ignore = repeat_([&] { return run_steps(parcel); });
  for (std::size_t lane = 0; lane < plan_.lane_count(); ++lane) {
    parcel.outputs.emplace_back(buffers_.borrow())->keeps_records = plan_.lane(lane).factory.is_transactional;
  }
  for (std::size_t lane = 0; lane < plan_.destinations.size(); ++lane) {
    flow_.encode(lane, plan_.destinations[lane].skips_replayed ? first_origin_lacking(lane, parcel) : 0,
                 *parcel.outputs[lane]);
  }
  meters_.count_flow(flow_, parcel.batch->values);
  describe_failures(parcel);
  for (std::size_t lane = 0; lane < plan_.lane_count(); ++lane) {
    parcel.outputs[lane]->seal(lane < plan_.destinations.size() ? flow_.encoder(lane) : letters_.queue_encoder(),
                               parcel.batch->offsets);
  }
  parcel.made_bytes = parcel.batch->values.arena().used_bytes();
  for (const auto& output : parcel.outputs) parcel.made_bytes += output->bytes.size();
  if (parcel.failures.empty() && !plan_.has_transactional_lane()) parcel.batch.reset();

  std::size_t bytes = sizeof parcel + parcel.end.mark.note.size() + (parcel.batch ? parcel.batch->reserved_bytes() : 0);
  for (const auto& output : parcel.outputs) bytes += output->reserved_bytes();
  for (const Parcel::FailedRecord& failure : parcel.failures) {
    bytes += sizeof failure + (failure.letter ? failure.letter->record.size() * 2 : 0);
  }
  parcel.memory.set(bytes);
}

Status Transformer::run_steps(Parcel& parcel) {
  flow_.run(parcel.source, *parcel.batch);
  for (const Failure& failure : flow_.failures()) {
    if (failure.error.kind == Error::Kind::transient) return failure.error.within(failure.step);
  }
  return {};
}

std::uint32_t Transformer::first_origin_lacking(std::size_t lane, const Parcel& parcel) const {
  const auto held = held_[lane].find(parcel.end.mark.key());
  if (held == held_[lane].end() || held->second.epoch != parcel.end.mark.epoch) return 0;
  const std::vector<Offset>& offsets = parcel.batch->offsets;
  return static_cast<std::uint32_t>(std::ranges::upper_bound(offsets, held->second.offset) - offsets.begin());
}

void Transformer::describe_failures(Parcel& parcel) {
  std::uint32_t ordinal = 0;
  for (const Failure& failure : flow_.failures()) {
    const std::uint32_t origin = failure.record.origin;
    ordinal = !parcel.failures.empty() && parcel.failures.back().origin == origin ? ordinal + 1 : 0;
    const bool is_for_queue =
        plan_.dead_letters.destination && origin >= first_origin_lacking(plan_.destinations.size(), parcel);
    parcel.failures.push_back(
        letters_.describe(failure, ordinal, parcel, is_for_queue ? parcel.outputs.back().get() : nullptr));
    if (!parcel.failures.back().letter) return;
  }
}

}  // namespace penstock
