#pragma once

#include <string_view>

#include "pipeline/draft.hpp"
#include "pipeline/version.hpp"

namespace penstock {

/// The id of the queue's destination.
inline constexpr std::string_view dead_letter_id = "dead-letter-queue";

/// Fills in the plan's `dead_letters` from the pipeline's `dead-letter-queue`, if it has one.
void read_dead_letter_queue(const Members& pipeline, Version version, PipelineDraft& draft, Diagnostics& diagnostics);

}  // namespace penstock
