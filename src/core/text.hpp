#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

inline constexpr std::size_t npos = std::string_view::npos;
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

inline bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool is_ascii_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }
inline bool is_ascii_word(char byte) { return is_ascii_letter(byte) || is_digit(byte) || byte == '_'; }
inline bool is_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r'; }

inline std::string_view trim_end(std::string_view text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}
inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  return trim_end(text);
}
inline bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Lowers ASCII letters only.
std::string to_lower(std::string_view text);
/// Empty text gives no pieces.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);

inline bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }
/// The code points in UTF-8.
std::size_t count_characters(std::string_view text);
bool is_utf8(std::string_view bytes);
/// Valid UTF-8 that is safe on a terminal: control characters and stray bytes become `\xNN`.
std::string printable(std::string_view bytes);
/// For messages: printable, in double quotes, free of secrets, and cut short if long.
std::string quoted(std::string_view text);
/// A std::string argument would otherwise find std::quoted.
inline std::string quoted(const std::string& text) { return quoted(std::string_view(text)); }
inline std::string quoted(std::string& text) { return quoted(std::string_view(text)); }
inline std::string quoted(const char* text) { return quoted(std::string_view(text)); }

/// The candidate that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> candidates);
/// A remedy for a wrong name: `did you mean "x"?`, or else the list of names.
std::string suggest(std::string_view typed, std::span<const std::string> candidates);

/// As in `64 MiB`.
std::string describe_bytes(std::uint64_t count);
/// As in `1 record` and `12,000 records`.
std::string describe_count(std::uint64_t count, std::string_view noun);

}  // namespace penstock
