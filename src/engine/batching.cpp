#include "engine/batching.hpp"

#include <algorithm>

#include "engine/pacer.hpp"

namespace penstock {
namespace {

/// What each step made of a batch lives as long as the batch, so a long chain takes short batches.
std::size_t records_for_steps(std::size_t steps) {
  constexpr std::size_t most_step_results = std::size_t{16} << 10;
  constexpr std::size_t least_records = 16;
  return std::clamp(most_step_results / std::max<std::size_t>(steps, 1), least_records, Batch::max_records);
}

}  // namespace

std::size_t batch_records(const PipelinePlan& plan, const SourcePlan& source) {
  auto most = static_cast<double>(records_for_steps(plan.steps.size()));
  if (source.common.batch_size > 0) most = std::min(most, static_cast<double>(source.common.batch_size));
  for (const DestinationPlan& destination : plan.destinations) {
    if (const Pacer pacer(destination.common); pacer.limits()) most = std::min(most, pacer.largest_write());
    if (destination.common.batch_size > 1) most = std::min(most, static_cast<double>(destination.common.batch_size));
  }
  if (const auto use = plan.server_use(); use && use->batch_records > 0)
    most = std::min(most, static_cast<double>(use->batch_records));
  return static_cast<std::size_t>(most);
}

std::size_t records_within_memory(std::size_t records, std::size_t made_bytes) {
  constexpr std::size_t most_made_bytes = std::size_t{3} << 20;
  // In a short batch the fixed cost of plans and blocks outweighs the records', and says nothing of a long one.
  if (made_bytes < most_made_bytes / 16) return Batch::max_records;
  return std::clamp<std::size_t>(most_made_bytes * records / made_bytes, 4, Batch::max_records);
}

/// A paced pipeline has too few parcels in flight to fill a write by waiting.
Lane::Gathering gathering_for(const PipelinePlan& plan, const CommonDestinationSettings& settings) {
  return {settings.batch_size > 1 ? settings.batch_size : SIZE_MAX, is_paced(plan) ? Duration() : settings.batch_delay};
}

}  // namespace penstock
