#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "core/buffer.hpp"
#include "core/bytes.hpp"

namespace penstock::postgres {

/// Between this machine's byte order and the protocol's.
template <std::unsigned_integral T>
T network_order(T number) {
  if constexpr (std::endian::native == std::endian::big || sizeof(T) == 1) return number;
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(static_cast<std::uint16_t>(number));
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(static_cast<std::uint32_t>(number));
  return static_cast<T>(__builtin_bswap64(number));
}

/// Needs room, and gives the end of what it wrote.
template <std::unsigned_integral T>
char* put_number(char* to, T number) {
  number = network_order(number);
  std::memcpy(to, &number, sizeof number);
  return to + sizeof number;
}

void append_number(Buffer& out, std::unsigned_integral auto number) {
  out.advance_to(put_number(out.room(sizeof number), number));
}

/// Appends the size of a null field. Unless it is to stay null, append its content and then call `end_field`.
inline std::size_t start_field(Buffer& out) {
  append_number(out, UINT32_MAX);
  return out.size();
}
inline void end_field(Buffer& out, std::size_t start) {
  const auto size = static_cast<std::uint32_t>(out.size() - start);
  put_number(out.room(0) - size - sizeof size, size);
}

/// The protocol counts microseconds from the year 2000.
inline constexpr std::int64_t unix_micros_at_server_epoch = 946'684'800'000'000;

/// Reads a message. Past its end it gives zeros and empty text, and is no longer whole.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  template <std::unsigned_integral T>
  T number() {
    const std::string_view taken = take(sizeof(T));
    return taken.empty() ? T{0} : network_order(bytes::load<T>(taken.data()));
  }
  char letter() { return static_cast<char>(number<std::uint8_t>()); }
  /// Up to a zero byte.
  std::string_view name() {
    const std::string_view taken = take(rest_.find('\0'));
    take(1);
    return taken;
  }
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) [[unlikely]] {
      is_whole_ = false;
      return rest_ = {};
    }
    const std::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_whole() const { return is_whole_; }

 private:
  std::string_view rest_;
  bool is_whole_ = true;
};

}  // namespace penstock::postgres
