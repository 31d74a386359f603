#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/buffer.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

// Go's strings, which are bytes that are usually UTF-8.
namespace penstock::expr::go {

/// What follows the backslash for the control characters from `\a` on.
inline constexpr std::string_view escape_letters = "abtnvfr";
inline constexpr char32_t replacement_character = 0xFFFD;

inline bool is_character(std::int64_t code) {
  return code >= 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}
inline Value text_or_bytes(std::string_view bytes) {
  constexpr std::size_t short_size = 16;  // For these, the call would cost more than the check.
  const bool is_short_ascii = bytes.size() <= short_size && std::ranges::all_of(bytes, is_ascii);
  return is_short_ascii || is_utf8(bytes) ? Value::of_text(bytes) : Value::of_bytes(bytes);
}

/// What the functions below do past ASCII.
namespace wide {
char32_t take_character(std::string_view& rest);
void append_character(Buffer& out, char32_t code);
char32_t upper_case(char32_t code);
char32_t lower_case(char32_t code);
bool is_white_space(char32_t code);
}  // namespace wide

/// `rest` must not be empty. A stray byte gives the replacement character.
inline char32_t take_character(std::string_view& rest) {
  const char first = rest.front();
  if (!is_ascii(first)) return wide::take_character(rest);
  rest.remove_prefix(1);
  return static_cast<char32_t>(first);
}
/// The same from the end.
char32_t take_last_character(std::string_view& rest);
inline void append_character(Buffer& out, char32_t code) {
  code < 0x80 ? out.append(static_cast<char>(code)) : wide::append_character(out, code);
}
// One character for one, as in Go, so `ß` has no upper case.
inline char32_t upper_case(char32_t code) {
  return code >= 0x80 ? wide::upper_case(code) : code - (code - U'a' < 26 ? 0x20U : 0U);
}
inline char32_t lower_case(char32_t code) {
  return code >= 0x80 ? wide::lower_case(code) : code + (code - U'A' < 26 ? 0x20U : 0U);
}
inline bool is_white_space(char32_t code) {
  return code >= 0x80 ? wide::is_white_space(code) : code == ' ' || (code >= '\t' && code <= '\r');
}
/// Letters, marks, numbers, punctuation, symbols and the ASCII space.
bool is_printable(char32_t code);
/// As in `\u00e9`, with at least `digits` hex digits.
void append_escape(Buffer& out, char letter, std::uint32_t code, int digits, bool is_upper = false);
/// As a literal between two of `quote`.
void append_quoted(Buffer& out, std::string_view bytes, char quote, bool ascii_only);

}  // namespace penstock::expr::go
