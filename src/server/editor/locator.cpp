#include "server/editor/locator.hpp"

#include <vector>

#include "pipeline/members.hpp"
#include "server/editor/document.hpp"

namespace penstock::server {

const Node* Locator::child_at(const Node& parent, const Span& place) {
  auto& by_start = children_[&parent];
  if (by_start.empty()) {
    for (const Node& child : parent.children)
      by_start.try_emplace({place_of(child).line, place_of(child).column}, &child);
  }
  const auto next = by_start.upper_bound({place.line, place.column});
  return next == by_start.begin() ? nullptr : std::prev(next)->second;
}

Location Locator::locate(const Span& place) {
  std::vector<const Node*> path;
  for (const Node& document : documents_) {
    if (document.span.line <= place.line) path = {&document};
  }
  while (const Node* child = path.empty() ? nullptr : child_at(*path.back(), place)) path.push_back(child);
  const auto has = [&](std::size_t level, std::string_view key) {
    return level + 1 < path.size() && path[level]->key == key;
  };

  Location location;
  if (!has(1, "pipelines")) return location;
  location.pipeline = id_of(*path[2]);
  if (!has(3, "connectors") && !has(3, "processors")) return location;
  location.component = id_of(*path[4]);
  if (has(5, "attributes")) {
    location.attribute = static_cast<std::size_t>(path[6] - path[5]->children.data());
    if (path.size() > 7) location.cell = path[7]->key;
  } else if (has(5, "settings")) {
    location.cell = path[6]->key;
    for (const Node* node : std::span(path).subspan(7)) *location.cell += node->key.empty() ? "" : "." + node->key;
  }
  return location;
}

}  // namespace penstock::server
