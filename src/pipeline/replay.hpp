#pragma once

#include "core/diagnostic.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

/// A record that is replayed after a crash may take another route than it first did, if a step that can answer
/// differently decides that route. Skipping it would then lose it, so the destinations beyond are set to skip
/// nothing, with a warning at `place`.
void allow_repeats_where_routes_vary(PipelinePlan& plan, const Span& place, Diagnostics& diagnostics);

}  // namespace penstock
