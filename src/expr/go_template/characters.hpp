#pragma once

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
  return is_utf8(bytes) ? Value::of_text(bytes) : Value::of_bytes(bytes);
}

/// `rest` must not be empty. A stray byte gives the replacement character.
char32_t take_character(std::string_view& rest);
void append_character(Buffer& out, char32_t code);
// One character for one, as in Go, so `ß` has no upper case.
char32_t upper_case(char32_t code);
char32_t lower_case(char32_t code);
bool is_white_space(char32_t code);
/// Letters, marks, numbers, punctuation, symbols and the ASCII space.
bool is_printable(char32_t code);
/// As a literal between two of `quote`.
void append_quoted(Buffer& out, std::string_view bytes, char quote, bool ascii_only);

}  // namespace penstock::expr::go
