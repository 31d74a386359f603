#pragma once

#include <fmt/compile.h>

#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>

#include "core/buffer.hpp"

namespace penstock {

/// Enough for any 64-bit integer and its sign.
inline constexpr std::size_t max_integer_chars = 20;

/// Needs `max_integer_chars` of room, and returns the end of what it wrote.
char* write_integer(char* to, std::integral auto number) { return fmt::format_to(to, FMT_COMPILE("{}"), number); }

void append_integer(Buffer& out, std::integral auto number) {
  out.advance_to(write_integer(out.room(max_integer_chars), number));
}

/// The shortest digits that read back as `number`: plain from 1e-6 up to 1e21, else as in `1e-07`.
/// Requires a finite number.
void append_float(Buffer& out, double number);

/// `NaN`, `Infinity` or `-Infinity`. Requires such a number.
inline std::string_view name_of_non_finite(double number) {
  return number < 0 ? "-Infinity" : number > 0 ? "Infinity" : "NaN";
}

/// The whole of `text` as a number with an optional sign, or nothing.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace penstock
