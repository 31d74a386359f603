#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/xml/parser.hpp"
#include "plugin/setting_types.hpp"

namespace penstock::xml {

struct NameTest {
  std::string local;               ///< Empty for any.
  std::optional<std::string> uri;  ///< Absent for any.

  [[nodiscard]] bool fits_local(std::string_view name) const { return local.empty() || local == name; }
  [[nodiscard]] bool fits(const Name& name) const { return fits_local(name.local) && (!uri || *uri == name.uri); }
};

/// One level of the path from the root to the elements that are records.
struct PathStep {
  NameTest name;
  std::uint64_t position = 0;  ///< From 1, among the siblings whose name fits; 0 for any.
  std::optional<NameTest> attribute;
  std::optional<std::string> attribute_value;  ///< Absent for any.

  /// Leaves the position aside.
  [[nodiscard]] bool fits(const StartTag& tag) const;
};

/// Gives at least one step. Empty text selects the root.
Result<std::vector<PathStep>> parse_delimiter(std::string_view text, std::span<const Named<std::string>> namespaces);

}  // namespace penstock::xml
