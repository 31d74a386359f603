#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/members.hpp"

namespace penstock {

/// Which version of Conduit's format a pipeline file is written in.
struct Version {
  unsigned major = 2;
  unsigned minor = 2;

  auto operator<=>(const Version&) const = default;
  [[nodiscard]] std::string text() const;

  /// The items of `pipelines`, `connectors` or `processors`: a map keyed by id in version 1, and a list in version 2.
  /// Nothing after reporting a value of the wrong shape.
  std::optional<std::span<const Node>> items_of(const Members& parent, std::string_view key,
                                                Diagnostics& diagnostics) const;
  /// Warns if `member` is given, though it came only with version `since`.
  void warn_if_newer(const Node* member, Version since, Diagnostics& diagnostics) const;
};

/// Nothing after reporting one that cannot be read at all.
std::optional<Version> read_version(const Node& document, const Members& members, Diagnostics& diagnostics);

}  // namespace penstock
