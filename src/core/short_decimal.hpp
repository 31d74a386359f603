#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/arena.hpp"

namespace penstock::decimal {

/// A decimal that fits one machine word, as nearly all prices and measures do. Operators try this form first, and take
/// the general functions whenever it gives nothing.
struct Short {
  static constexpr std::int32_t max_scale = 18;

  std::int64_t unscaled = 0;
  std::int32_t scale = 0;  ///< From 0 to `max_scale`.

  static std::optional<Short> parse(std::string_view spelling) {
    if (spelling.size() > max_scale) return std::nullopt;
    const bool negative = spelling.starts_with('-');
    Short number;
    for (std::size_t at = negative ? 1 : 0; at < spelling.size(); ++at) {
      if (const auto digit = static_cast<unsigned>(spelling[at] - '0'); digit <= 9) {
        number.unscaled = number.unscaled * 10 + digit;
      } else if (spelling[at] == '.') {
        number.scale = static_cast<std::int32_t>(spelling.size() - at - 1);
      } else {
        return std::nullopt;
      }
    }
    if (negative) number.unscaled = -number.unscaled;
    return number;
  }

  /// Gives both the larger scale. After false they are of no use.
  friend bool align(Short& one, Short& other) {
    Short& coarser = one.scale < other.scale ? one : other;
    for (; one.scale != other.scale; ++coarser.scale) {
      if (__builtin_mul_overflow(coarser.unscaled, 10, &coarser.unscaled)) return false;
    }
    return true;
  }

  std::string_view spell(Arena& arena) const {
    constexpr std::size_t room = 24;
    char* const end = arena.allocate<char>(room) + room;
    char* first = end;
    auto rest = unscaled < 0 ? 0 - static_cast<std::uint64_t>(unscaled) : static_cast<std::uint64_t>(unscaled);
    for (std::int32_t place = 0; rest > 0 || place <= scale; ++place, rest /= 10) {
      if (place == scale && place > 0) *--first = '.';
      *--first = static_cast<char>('0' + rest % 10);
    }
    if (unscaled < 0) *--first = '-';
    return {first, end};
  }
};

}  // namespace penstock::decimal
