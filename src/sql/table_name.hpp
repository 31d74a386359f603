#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace penstock::sql {

struct TableName {
  std::string schema;  ///< Empty for the connection's default.
  std::string name;

  /// For people: the parts as they are, with a dot between them.
  [[nodiscard]] std::string label() const { return schema.empty() ? name : schema + "." + name; }
  auto operator<=>(const TableName&) const = default;
};

/// Reads `name` or `schema.name`. Either part may be in double quotes; one that is not is lowered if `folds_case`.
std::optional<TableName> parse_table_name(std::string_view text, bool folds_case);

}  // namespace penstock::sql
