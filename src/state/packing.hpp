#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace penstock {

/// Lays out a value of the state store: a number is 8 bytes, low byte first; text is its size, then its bytes.
class Packer {
 public:
  Packer& number(std::uint64_t value) {
    for (int byte = 0; byte < 8; ++byte, value >>= 8) bytes_ += static_cast<char>(value & 0xFF);
    return *this;
  }
  Packer& text(std::string_view value) {
    number(value.size()).bytes_ += value;
    return *this;
  }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Reads what a Packer wrote. Past the end it gives zeros and empty text, and `finish` then fails.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number() {
    std::uint64_t value = 0;
    int shift = 0;
    for (const char byte : take(8)) value |= std::uint64_t{static_cast<unsigned char>(byte)} << (8 * shift++);
    return value;
  }
  std::string text() { return std::string(take(number())); }

  [[nodiscard]] bool has_more() const { return !rest_.empty(); }
  Status finish() const {
    if (!damaged_ && rest_.empty()) return {};
    return fatal_error("the stored state is damaged", "restore the state folder from a backup");
  }

 private:
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) {
      damaged_ = true;
      return rest_ = {};
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
  bool damaged_ = false;
};

}  // namespace penstock
