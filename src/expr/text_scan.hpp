#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "core/buffer.hpp"

// Searching and copying that the text functions of both languages share.
namespace penstock::expr {

/// As `text.find(part)`, but in linear time.
inline std::size_t find_part(std::string_view text, std::string_view part) {
  if (part.size() <= 1 || text.empty()) return text.find(part);
  const void* const found = memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

/// As in `%2F`.
inline void append_percent_escape(Buffer& out, char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const auto code = static_cast<unsigned char>(byte);
  const std::array escape{'%', digits[code / 16], digits[code % 16]};
  out.append({escape.data(), escape.size()});
}

class ByteSet {
 public:
  /// The bytes in ranges that are given by their ends, as in `azAZ`, and `also`, without `except`.
  struct Members {
    std::string_view ranges;
    std::string_view also;
    std::string_view except;
  };
  static constexpr std::string_view every_byte{"\x00\xFF", 2};
  static constexpr std::string_view printable_ascii = " ~";
  static constexpr std::string_view ascii_word = "azAZ09__";

  constexpr explicit ByteSet(Members members) {
    for (std::size_t at = 0; at < members.ranges.size(); at += 2) {
      for (std::size_t byte = index_of(members.ranges[at]); byte <= index_of(members.ranges[at + 1]); ++byte)
        has_[byte] = true;
    }
    for (const char byte : members.also) has_[index_of(byte)] = true;
    for (const char byte : members.except) has_[index_of(byte)] = false;
  }

  [[nodiscard]] bool has(char byte) const { return has_[index_of(byte)]; }

  /// Moves the members that `rest` starts with to `out`.
  void move_run(std::string_view& rest, Buffer& out) const {
    char* const first = out.room(rest.size());
    const std::string_view text = rest;
    std::size_t size = 0;
    for (; size < text.size() && has(text[size]); ++size) first[size] = text[size];
    out.advance_to(first + size);
    rest.remove_prefix(size);
  }

 private:
  static constexpr std::size_t index_of(char byte) { return static_cast<unsigned char>(byte); }

  std::array<bool, 256> has_{};
};

}  // namespace penstock::expr
