#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/text.hpp"

namespace penstock::decimal {

/// A spelling taken apart. Its value is the digits, read as one integer, over 10 to the `scale`.
struct Parts {
  bool negative = false;
  // The digits before and after the point, with the zeros that lead the whole number removed.
  std::string_view whole;
  std::string_view fraction;
  std::int64_t scale = 0;

  explicit Parts(std::string_view spelling) : negative(consume_prefix(spelling, "-")) {
    whole = take_digits(spelling);
    if (consume_prefix(spelling, ".")) fraction = take_digits(spelling);
    scale = std::ssize(fraction) - (spelling.empty() ? 0 : read_exponent(spelling.substr(1)));
    while (whole.starts_with('0')) whole.remove_prefix(1);
    while (whole.empty() && fraction.starts_with('0')) fraction.remove_prefix(1);
  }

  [[nodiscard]] std::int64_t digit_count() const { return std::ssize(whole) + std::ssize(fraction); }
  /// Zero past the end.
  [[nodiscard]] char digit(std::size_t index) const {
    if (index < whole.size()) return whole[index];
    return index - whole.size() < fraction.size() ? fraction[index - whole.size()] : '0';
  }
  [[nodiscard]] int sign() const { return digit_count() == 0 ? 0 : negative ? -1 : 1; }
  /// The number of digits before the point; below one, minus the zeros that follow it.
  [[nodiscard]] std::int64_t magnitude() const { return digit_count() - scale; }

  static std::string_view take_digits(std::string_view& text) {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
  }

 private:
  /// Saturates far beyond any limit on digits, so that sums of scales cannot overflow.
  static std::int64_t read_exponent(std::string_view text) {
    constexpr std::int64_t largest = 100'000'000'000'000'000;
    const bool is_negative = consume_prefix(text, "-");
    consume_prefix(text, "+");
    std::int64_t exponent = 0;
    for (const char digit : text) exponent = std::min(largest, exponent * 10 + (digit - '0'));
    return is_negative ? -exponent : exponent;
  }
};

}  // namespace penstock::decimal
