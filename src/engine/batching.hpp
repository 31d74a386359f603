#pragma once

#include <cstddef>

#include "engine/lane.hpp"
#include "pipeline/plan.hpp"

// How much a pipeline reads and writes at once.
namespace penstock {

/// The most records that a batch of this source may have.
std::size_t batch_records(const PipelinePlan& plan, const SourcePlan& source);
Lane::Gathering gathering_for(const PipelinePlan& plan, const CommonDestinationSettings& settings);

}  // namespace penstock
