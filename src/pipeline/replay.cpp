#include "pipeline/replay.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock {

void allow_repeats_where_routes_vary(PipelinePlan& plan, const Span& place, Diagnostics& diagnostics) {
  struct Stream {
    const ComponentPlan* varying = nullptr;  // A step upstream whose answers may differ.
    bool is_routed = false;                  // And a choice of output was made after it.
  };
  std::vector<Stream> streams(plan.stream_count);
  const auto merged = [&](const std::vector<StreamIndex>& inputs) {
    Stream worst;
    for (const StreamIndex input : inputs) {
      if (!worst.is_routed && streams[input].varying != nullptr) worst = streams[input];
    }
    return worst;
  };
  for (const SourcePlan& source : plan.sources) {
    if (source.typing && source.typing->varies) streams[source.output].varying = &source;
  }
  for (const StepPlan& step : plan.steps) {
    Stream stream = merged(step.inputs);
    const bool varies = step.factory.varies || (step.condition && step.condition->program().varies);
    if (varies && stream.varying == nullptr) stream.varying = &step;
    if (stream.varying != nullptr && step.factory.outputs.size() > 1) stream.is_routed = true;
    std::ranges::fill(std::span(streams).subspan(step.first_output, step.factory.outputs.size()), stream);
  }
  for (DestinationPlan& destination : plan.destinations) {
    const Stream stream = merged(destination.inputs);
    if (!stream.is_routed) continue;
    destination.skips_replayed = false;
    diagnostics.warning("repeats-possible", place,
                        "after a crash, " + quoted(destination.id) + " may get records again: their route depends on " +
                            quoted(stream.varying->id) + ", which can answer differently on a replay",
                        "for exactly once, route only on what the source gives");
  }
}

}  // namespace penstock
