#include <algorithm>
#include <array>

#include "core/decimal.hpp"
#include "core/text.hpp"
#include "pipeline/columns/spelling.hpp"

namespace penstock::columns {
namespace {

constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view narrow_no_break_space = "\u202F";
constexpr auto group_separators =
    std::to_array<std::string_view>({",", ".", " ", "'", "\u2019", no_break_space, narrow_no_break_space});
constexpr std::size_t group_size = 3;

bool consume_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

bool starts_with_group(std::string_view text) {
  const std::size_t digits = leading_digits(text);
  return digits > 0 && digits <= group_size && text.front() != '0';
}

/// As in `1,234` and `12.500`.
bool is_ambiguous(std::string_view digits) {
  const std::size_t mark = leading_digits(digits);
  return digits.size() == mark + 1 + group_size && (digits[mark] == '.' || digits[mark] == ',') &&
         starts_with_group(digits) && leading_digits(digits.substr(mark + 1)) == group_size;
}

/// Already a decimal's spelling, with no exponent.
bool is_plain(std::string_view digits, bool allows_point) {
  const std::size_t whole = leading_digits(digits);
  if (whole == 0 || (whole > 1 && digits.front() == '0')) return false;
  if (whole == digits.size()) return true;
  const std::string_view fraction = digits.substr(whole + 1);
  return allows_point && digits[whole] == '.' && !fraction.empty() && leading_digits(fraction) == fraction.size();
}

/// Only the last point or comma can start a fraction, and only if it stands once.
std::size_t find_decimal_mark(std::string_view digits, char decimal_separator) {
  if (decimal_separator != 0) return digits.find(decimal_separator);
  const std::size_t last = digits.find_last_of(".,");
  return last != std::string_view::npos && digits.find(digits[last]) == last ? last : std::string_view::npos;
}

/// Digits alone, or groups of three with the same separator between all of them.
bool is_whole_part(std::string_view text) {
  const std::size_t first = leading_digits(text);
  if (first == text.size()) return true;
  if (!starts_with_group(text)) return false;
  text.remove_prefix(first);
  const auto* separator = std::ranges::find_if(group_separators, [&](auto each) { return text.starts_with(each); });
  if (separator == group_separators.end()) return false;
  while (consume_prefix(text, *separator)) {
    if (leading_digits(text) != group_size) return false;
    text.remove_prefix(group_size);
  }
  return text.empty();
}

Error not_a_number(char decimal_separator) {
  return record_error(decimal_separator == 0 ? "the text is not a number"
                                             : "the text is not a number with the decimalSeparator " +
                                                   quoted(std::string(1, decimal_separator)),
                      "correct it, or declare the column as VARCHAR");
}

}  // namespace

std::string_view without_blanks(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    text = trim(text);
    if (text.empty() || (is_ascii(text.front()) && is_ascii(text.back()))) break;
    size = text.size();
    for (const std::string_view blank : {no_break_space, narrow_no_break_space}) {
      consume_prefix(text, blank);
      consume_suffix(text, blank);
    }
  }
  return text;
}

Result<std::string_view> read_number(std::string_view text, char decimal_separator, Arena& arena) {
  std::string_view digits = text;
  const bool negative = consume_prefix(digits, "-") || consume_prefix(digits, "\u2212") || consume_suffix(digits, "-");
  if (!negative) consume_prefix(digits, "+");
  if (decimal_separator == 0 && is_ambiguous(digits)) {
    return record_error("the number is ambiguous: its point or comma may mark decimals or thousands",
                        R"(set decimalSeparator to "." or "," in the source's settings)");
  }
  const bool has_plain_sign = digits.size() == text.size() || text.front() == '-';
  if (has_plain_sign && is_plain(digits, decimal_separator != ',')) return text;
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return text;

  const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
  const std::size_t mark = find_decimal_mark(mantissa, decimal_separator);
  const std::string_view whole = mantissa.substr(0, mark);
  if (!is_whole_part(whole)) return not_a_number(decimal_separator);

  char* const first = arena.allocate<char>(text.size());
  char* end = first;
  if (negative) *end++ = '-';
  end = std::ranges::copy_if(whole, end, is_digit).out;
  std::ranges::copy(digits.substr(whole.size()), end);
  if (mark != std::string_view::npos) *end = '.';
  const auto spelling = decimal::from_text({first, end + (digits.size() - whole.size())}, arena);
  if (!spelling) return not_a_number(decimal_separator);
  return *spelling;
}

Result<bool> read_boolean(std::string_view text) {
  const auto is = [&](std::string_view word) {
    return std::ranges::equal(text, word, {}, [](char letter) { return letter | 0x20; });
  };
  if (is("true") || is("yes") || text == "1") return true;
  if (is("false") || is("no") || text == "0") return false;
  return record_error("the text is not true, false, yes, no, 1 or 0", "correct it, or give the column an expression");
}

}  // namespace penstock::columns
