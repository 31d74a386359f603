#include <array>
#include <string>

#include "core/decimal.hpp"
#include "core/decimal_parts.hpp"
#include "core/number.hpp"

namespace penstock::decimal {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

template <class Float>
std::string_view shortest_digits(Float number, Arena& arena) {
  constexpr std::size_t max_chars = 32;
  // Java's choice of form, which gives the scale that its users know: 100.0, but 1.0E+10.
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7);
  char* const first = arena.allocate<char>(max_chars);
  char* end = std::to_chars(first, first + max_chars, number == 0 ? Float{} : number,
                            is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  if (is_plain && std::find(first, end, '.') == end) end = std::ranges::copy(std::string_view(".0"), end).out;
  return {first, end};
}

}  // namespace

Result<Rounding> parse_rounding(std::string_view name) {
  static const std::vector<std::string> names{"UNNECESSARY", "UP",      "DOWN",      "CEILING",
                                              "FLOOR",       "HALF_UP", "HALF_DOWN", "HALF_EVEN"};
  const std::string lower = to_lower(name);
  std::string_view wanted = lower;
  consume_prefix(wanted, "round_");
  const auto found = std::ranges::find(names, wanted, to_lower);
  if (found == names.end()) return config_error("unknown rounding mode " + quoted(name), suggest(wanted, names));
  return static_cast<Rounding>(found - names.begin());
}

std::optional<std::string_view> from_text(std::string_view text, Arena& arena) {
  std::string_view rest = text;
  const bool negative = consume_prefix(rest, "-");
  if (!negative) consume_prefix(rest, "+");
  std::string_view whole = take_digits(rest);
  const std::string_view fraction = consume_prefix(rest, ".") ? take_digits(rest) : "";
  const std::string_view exponent = rest;
  if (whole.empty() && fraction.empty()) return std::nullopt;
  if (consume_prefix(rest, "e") || consume_prefix(rest, "E")) {
    if (!consume_prefix(rest, "-")) consume_prefix(rest, "+");
    if (take_digits(rest).empty()) return std::nullopt;
  }
  if (!rest.empty()) return std::nullopt;

  while (whole.starts_with('0')) whole.remove_prefix(1);
  char* const first = arena.allocate<char>(text.size() + 1);
  char* end = first;
  for (const std::string_view part : std::initializer_list<std::string_view>{
           negative ? "-" : "", whole.empty() ? "0" : whole, fraction.empty() ? "" : ".", fraction, exponent}) {
    end = std::ranges::copy(part, end).out;
  }
  return std::string_view(first, end);
}

std::string_view from_float(double number, Arena& arena) { return shortest_digits(number, arena); }
std::string_view from_float(float number, Arena& arena) { return shortest_digits(number, arena); }

Figures figures(std::string_view spelling) {
  const Parts parts(spelling);
  return {std::max<std::int64_t>(parts.digit_count(), 1), parts.scale, parts.sign()};
}

std::strong_ordering compare(std::string_view left_spelling, std::string_view right_spelling) {
  Parts left(left_spelling);
  Parts right(right_spelling);
  if (left.sign() != right.sign() || left.sign() == 0) return left.sign() <=> right.sign();
  if (left.negative) std::swap(left, right);
  if (left.magnitude() != right.magnitude()) return left.magnitude() <=> right.magnitude();
  const auto count = static_cast<std::size_t>(std::max(left.digit_count(), right.digit_count()));
  for (std::size_t index = 0; index < count; ++index) {
    if (left.digit(index) != right.digit(index)) return left.digit(index) <=> right.digit(index);
  }
  return std::strong_ordering::equal;
}

std::string_view negate(std::string_view spelling, Arena& arena) {
  if (consume_prefix(spelling, "-") || Parts(spelling).sign() == 0) return spelling;
  char* const first = arena.allocate<char>(spelling.size() + 1);
  *first = '-';
  return {first, std::ranges::copy(spelling, first + 1).out};
}

std::optional<std::int64_t> to_integer(std::string_view spelling) {
  const Parts parts(spelling);
  if (parts.sign() == 0) return 0;
  if (parts.magnitude() <= 0 || std::cmp_greater_equal(parts.magnitude(), max_integer_chars)) return std::nullopt;
  const auto size = static_cast<std::size_t>(parts.magnitude());
  for (std::size_t index = size; std::cmp_less(index, parts.digit_count()); ++index) {
    if (parts.digit(index) != '0') return std::nullopt;
  }
  std::array<char, max_integer_chars> text{parts.negative ? '-' : '+'};
  for (std::size_t index = 0; index < size; ++index) text[index + 1] = parts.digit(index);
  return parse_number<std::int64_t>({text.data(), size + 1});
}

void append_java_text(Buffer& out, std::string_view spelling) {
  const Parts parts(spelling);
  const std::int64_t count = std::max<std::int64_t>(parts.digit_count(), 1);
  const std::int64_t exponent = count - 1 - parts.scale;
  const bool is_plain = parts.scale >= 0 && exponent >= -6;
  const std::int64_t point = is_plain ? exponent + 1 : 1;
  if (parts.sign() < 0) out.append('-');
  if (point <= 0) out.append(std::string_view("0.00000").substr(0, static_cast<std::size_t>(2 - point)));
  for (std::int64_t index = 0; index < count; ++index) {
    if (index == point && index > 0) out.append('.');
    out.append(parts.digit(static_cast<std::size_t>(index)));
  }
  if (is_plain) return;
  out.append(exponent < 0 ? "E" : "E+");
  append_integer(out, exponent);
}

}  // namespace penstock::decimal
