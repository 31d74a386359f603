#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "plugin/settings.hpp"

namespace penstock::server {

/// What a place in the file belongs to.
struct Location {
  std::optional<std::string> pipeline;
  std::optional<std::string> component;
  std::optional<std::size_t> attribute;
  std::optional<std::string> cell;  ///< An attribute's key, or a setting's name.
};

/// Tells that for any number of places. The documents must outlive it.
class Locator {
 public:
  explicit Locator(std::span<const Node> documents) : documents_(documents) {}

  Location locate(const Span& place);

 private:
  using LineAndColumn = std::pair<std::size_t, std::size_t>;

  /// The last child that starts at or before the place.
  const Node* child_at(const Node& parent, const Span& place);

  std::span<const Node> documents_;
  /// Of each node that has been searched. Aliases and merges put children out of the file's order.
  std::map<const Node*, std::map<LineAndColumn, const Node*>> children_;
};

}  // namespace penstock::server
