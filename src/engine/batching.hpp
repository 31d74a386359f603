#pragma once

#include <cstddef>

#include "engine/lane.hpp"
#include "pipeline/plan.hpp"

// How much a pipeline reads and writes at once.
namespace penstock {

/// The most records that a batch of this source may have.
std::size_t batch_records(const PipelinePlan& plan, const SourcePlan& source);
/// How many records the next batch should have, when the last one's grew into `made_bytes`.
std::size_t records_within_memory(std::size_t records, std::size_t made_bytes);
Lane::Gathering gathering_for(const PipelinePlan& plan, const CommonDestinationSettings& settings);

}  // namespace penstock
