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

  /// The digits as one integer, if there are at most 19.
  std::uint64_t low_digits = 0;

  explicit Parts(std::string_view spelling) : negative(spelling.starts_with('-')) {
    const char* at = spelling.data() + (negative ? 1 : 0);
    const char* const end = spelling.data() + spelling.size();
    std::uint64_t number = 0;
    const auto take_significant = [&](bool leads) {
      while (leads && at != end && *at == '0') ++at;
      const char* const first = at;
      for (; at != end && is_digit(*at); ++at) number = number * 10 + static_cast<unsigned>(*at - '0');
      return std::string_view(first, at);
    };
    whole = take_significant(true);
    if (at != end && *at == '.') {
      const char* const point = ++at;
      fraction = take_significant(whole.empty());
      scale = at - point;
    }
    if (at != end) scale -= read_exponent({at + 1, end});
    low_digits = number;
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
