#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.hpp"

namespace penstock {

/// What a user wrote, as an ordered tree that knows where each part stands in its file.
struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;        ///< Of a scalar, whatever its YAML type.
  bool is_quoted = false;  ///< The scalar is text even if it looks like a number or a boolean.
  Span span;
  std::vector<Node> children;  ///< The items of a list, or the members of a map.
  std::string key;             ///< Of a map's member.
  Span key_span;

  /// A member of a map, or null.
  [[nodiscard]] const Node* find(std::string_view name) const {
    for (const Node& child : children) {
      if (kind == Kind::map && child.key == name) return &child;
    }
    return nullptr;
  }
};

/// Where a part of a scalar's text stands in its file; the scalar's own place if that cannot be told.
Span span_within(const Node& scalar, std::optional<TextRange> range);

/// One leaf of a settings tree, so that `xml: {root: e}` and `xml.root: e` come out alike.
struct Setting {
  std::string name;  ///< The keys down to the leaf, trimmed and joined by dots.
  const Node* node = nullptr;
};

/// The leaves of `settings`, a map or null, in order. They point into it. Reports a name that is given twice.
std::vector<Setting> flatten(const Node& settings, Diagnostics& diagnostics);

}  // namespace penstock
