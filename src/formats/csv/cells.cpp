#include "formats/csv/cells.hpp"

#include "core/text.hpp"

namespace penstock::csv {
namespace {

bool skip_digits(std::string_view& text) {
  const auto count = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(count);
  return count > 0;
}

bool skip_one_of(std::string_view& text, std::string_view choices) {
  if (text.empty() || choices.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

bool is_number(std::string_view text) {
  skip_one_of(text, "+-");
  bool has_digits = skip_digits(text);
  while (skip_one_of(text, ".,")) has_digits = skip_digits(text);
  if (has_digits && skip_one_of(text, "eE")) {
    skip_one_of(text, "+-");
    has_digits = skip_digits(text);
  }
  return has_digits && text.empty();
}

}  // namespace

bool is_formula(std::string_view text) {
  while (text.starts_with(formula_guard)) text.remove_prefix(1);
  return !is_number(text) && skip_one_of(text, "=+-@\t\r");
}

char* Cell::copy_text(char* to) const {
  for (std::size_t at = 0; at < raw.size(); ++at) {
    *to++ = raw[at];
    if (is_quoted && raw[at] == '"') ++at;
  }
  return to;
}

std::string Cell::text() const {
  std::string text(raw.size(), '\0');
  text.resize(static_cast<std::size_t>(copy_text(text.data()) - text.data()));
  return text;
}

std::size_t count_cells(std::string_view row, Delimiter separator) {
  std::size_t count = 0;
  return split_row(row, separator, [&](const Cell& /*cell*/) { ++count; }) ? count : 0;
}

}  // namespace penstock::csv
