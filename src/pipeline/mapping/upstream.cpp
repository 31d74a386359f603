#include "pipeline/mapping/upstream.hpp"

#include <algorithm>
#include <numeric>

#include "pipeline/depth_first.hpp"

namespace penstock::mapping {

std::vector<std::size_t> feeders(std::span<const Input> inputs) {
  std::vector<std::size_t> components(inputs.size());
  std::ranges::transform(inputs, components.begin(), &Input::component);
  return components;
}

std::vector<std::size_t> walk_upstream(std::span<const Component> components, std::span<const std::size_t> from,
                                       Walk walk) {
  const auto feeder = [&](std::size_t index, std::size_t input) -> std::optional<std::size_t> {
    const Component& component = components[index];
    if (input == component.inputs.size() || (walk != Walk::to_sources && component.is_projector())) return std::nullopt;
    return component.inputs[input].component;
  };
  const auto reported_elsewhere = [](std::span<const SearchStep> /*path*/, std::size_t /*start*/) {};
  return feeders_first(components.size(), from, feeder, reported_elsewhere);
}

std::vector<std::size_t> in_flow_order(std::span<const Component> components) {
  std::vector<std::size_t> all(components.size());
  std::iota(all.begin(), all.end(), 0);
  return walk_upstream(components, all, Walk::to_sources);
}

}  // namespace penstock::mapping
