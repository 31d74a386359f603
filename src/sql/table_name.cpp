#include "sql/table_name.hpp"

#include "core/text.hpp"

namespace penstock::sql {
namespace {

/// Empty if there is no good name at the start of `text`.
std::string take_part(std::string_view& text, bool folds_case) {
  std::string part;
  if (!text.starts_with('"')) {
    part = text.substr(0, text.find('.'));
    text.remove_prefix(part.size());
    return folds_case ? to_lower(part) : part;
  }
  while (consume_prefix(text, "\"")) {
    const std::size_t end = text.find('"');
    if (end == std::string_view::npos) return {};
    part.append(text.substr(0, end));
    text.remove_prefix(end + 1);
    if (text.starts_with('"')) part += '"';
  }
  return part;
}

}  // namespace

std::optional<TableName> parse_table_name(std::string_view text, bool folds_case) {
  TableName table{.name = take_part(text, folds_case)};
  if (!table.name.empty() && consume_prefix(text, ".")) table = {table.name, take_part(text, folds_case)};
  return text.empty() && !table.name.empty() ? std::optional(table) : std::nullopt;
}

}  // namespace penstock::sql
