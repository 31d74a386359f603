#pragma once

#include <fmt/compile.h>

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

namespace penstock::postgres {

/// A place in the write-ahead log.
using Lsn = std::uint64_t;

inline constexpr std::size_t max_lsn_chars = 17;

/// As in `0/16B3748`. Gives the end of what it wrote.
inline char* write_lsn(char* to, Lsn lsn) {
  return fmt::format_to(to, FMT_COMPILE("{:X}/{:X}"), lsn >> 32, lsn & 0xFFFF'FFFF);
}

inline std::string lsn_text(Lsn lsn) {
  std::string text(max_lsn_chars, ' ');
  text.resize(static_cast<std::size_t>(write_lsn(text.data(), lsn) - text.data()));
  return text;
}

/// 0 for empty text.
inline Lsn parse_lsn(std::string_view text) {
  Lsn high = 0;
  Lsn low = 0;
  const char* const slash = std::from_chars(text.begin(), text.end(), high, 16).ptr;
  if (slash != text.end()) std::from_chars(slash + 1, text.end(), low, 16);
  return high << 32 | low;
}

}  // namespace penstock::postgres
