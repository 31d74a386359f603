#include "formats/csv/settings.hpp"

#include <array>
#include <set>

namespace penstock {
namespace {

constexpr auto separator_names = std::to_array<std::pair<std::string_view, char>>(
    {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'}, {"bar", '|'}, {"pipe", '|'}});

/// These have a meaning of their own in a row or in a number.
constexpr std::string_view reserved{"\"' \r\n.+-\0", 9};

}  // namespace

Result<csv::Separator> SettingType<csv::Separator>::parse(std::string_view text) {
  if (text.empty()) return csv::Separator{};
  for (const auto& [name, byte] : separator_names) {
    if (to_lower(text) == name) return csv::Separator{byte};
  }
  const char byte = text.front();
  if (text.size() > 1 || is_ascii_word(byte) || !is_ascii(byte) || reserved.find(byte) != std::string_view::npos) {
    return config_error(quoted(text) + " cannot separate cells",
                        "write comma, semicolon, tab, bar, or one ASCII sign such as \":\"");
  }
  return csv::Separator{byte};
}

std::string SettingType<csv::Separator>::print(csv::Separator separator) {
  if (!separator.byte) return {};
  for (const auto& [name, byte] : separator_names) {
    if (separator.byte == byte) return std::string(name);
  }
  return {*separator.byte};
}

Result<csv::ColumnNames> SettingType<csv::ColumnNames>::parse_items(const std::vector<std::string>& items) {
  csv::ColumnNames columns;
  std::set<std::string_view> seen;
  for (const std::string& item : items) {
    const std::string_view name = trim(item);
    if (name.empty()) return config_error("a column's name is empty");
    if (!seen.insert(name).second) return config_error(quoted(name) + " is listed twice");
    columns.names.emplace_back(name);
  }
  return columns;
}

}  // namespace penstock
