#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "plugin/setting_types.hpp"

namespace penstock {
namespace csv {

struct Separator {
  std::optional<char> byte;
};

/// Trimmed, distinct and not empty.
struct ColumnNames {
  std::vector<std::string> names;
};

/// What the user said about a file. The rest is found from its start.
struct Hints {
  Separator separator;
  bool has_header = true;
  std::optional<std::size_t> skip_rows;
  ColumnNames columns;
};

}  // namespace csv

template <>
struct SettingType<csv::Separator> {
  static constexpr bool verbatim = true;
  static std::string name() { return "character"; }
  static Result<csv::Separator> parse(std::string_view text);
  static std::string print(csv::Separator separator);
};

template <>
struct SettingType<csv::ColumnNames> {
  static std::string name() { return "list of text"; }
  static Result<csv::ColumnNames> parse(std::string_view text) { return parse_items(split(text, ',')); }
  static Result<csv::ColumnNames> parse_items(const std::vector<std::string>& items);
  static std::string print(const csv::ColumnNames& columns) { return join(columns.names, ","); }
};

}  // namespace penstock
