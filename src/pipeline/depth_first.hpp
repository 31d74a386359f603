#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace penstock {

/// A node on the path of a search, and how many of its feeders have been followed.
struct SearchStep {
  std::size_t node = 0;
  std::size_t feeders_done = 0;
};

/// Gives `roots` and all that feed them, each once and after its feeders. Nodes are numbered below `count`.
/// `feeder(node, index)` gives nothing past a node's last. `on_cycle(path, node)` hears of a feeder that is on the
/// path. There is no recursion, since a chain may have any length.
std::vector<std::size_t> feeders_first(std::size_t count, const auto& roots, const auto& feeder, const auto& on_cycle) {
  enum class State : std::uint8_t { unseen, on_path, done };
  std::vector<State> states(count, State::unseen);
  std::vector<std::size_t> order;
  std::vector<SearchStep> path;
  const auto enter = [&](std::size_t node) {
    if (states[node] == State::on_path) on_cycle(std::span<const SearchStep>(path), node);
    if (states[node] != State::unseen) return;
    states[node] = State::on_path;
    path.push_back({node});
  };
  for (const std::size_t root : roots) {
    for (enter(root); !path.empty();) {
      const std::size_t node = path.back().node;
      if (const std::optional<std::size_t> next = feeder(node, path.back().feeders_done++)) {
        enter(*next);
      } else {
        states[node] = State::done;
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace penstock
