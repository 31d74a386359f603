#pragma once

#include "pipeline/draft.hpp"

namespace penstock {

/// Moves the draft's sources, steps and destinations into its plan, with their streams numbered and the steps in
/// an order that can run. The plan is of use only if nothing was reported.
void connect_graph(PipelineDraft& draft, Diagnostics& diagnostics);

}  // namespace penstock
