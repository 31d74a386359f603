#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/buffer.hpp"
#include "core/bytes.hpp"

// The primitives of Avro's binary encoding.
namespace penstock::avro {

static_assert(std::endian::native == std::endian::little, "floats and durations are copied as they lie in memory");

inline constexpr std::size_t max_long_bytes = 10;

/// Needs `max_long_bytes` of room, and returns the end of what it wrote.
inline char* write_long(char* to, std::int64_t number) {
  std::uint64_t rest = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; rest >= 0x80; rest >>= 7) *to++ = static_cast<char>(rest | 0x80);
  *to = static_cast<char>(rest);
  return to + 1;
}

inline void append_long(Buffer& out, std::int64_t number) {
  out.advance_to(write_long(out.room(max_long_bytes), number));
}
inline void append_count(Buffer& out, std::size_t count) { append_long(out, static_cast<std::int64_t>(count)); }

/// Bytes or a string.
inline void append_sized(Buffer& out, std::string_view content) {
  append_count(out, content.size());
  out.append(content);
}

template <class T>
void append_raw(Buffer& out, const T& object) {
  out.append({reinterpret_cast<const char*>(&object), sizeof object});
}

/// Reads from bytes that may be damaged. After a fault every read gives zero or nothing, so callers check now and then.
class Cursor {
 public:
  enum class Fault : std::uint8_t { none, cut_short, malformed };

  Cursor() = default;
  explicit Cursor(std::string_view data) : at_(data.data()), end_(data.data() + data.size()) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] bool ok() const { return fault_ == Fault::none; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

  void fail(Fault fault) {
    if (ok()) fault_ = fault;
    at_ = end_;
  }

  std::int64_t read_long() {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; at_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      if (shift == 63 && byte > 1) [[unlikely]] {
        fail(Fault::malformed);
        return 0;
      }
      bits |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1));
    }
    fail(Fault::cut_short);
    return 0;
  }

  std::size_t read_size() {
    const std::int64_t size = read_long();
    if (size >= 0) [[likely]] {
      return static_cast<std::size_t>(size);
    }
    fail(Fault::malformed);
    return 0;
  }

  /// The number of items in the next stretch of an array or map; 0 at its end.
  std::size_t read_item_count() {
    const std::int64_t count = read_long();
    if (count >= 0) return static_cast<std::size_t>(count);
    read_size();
    return -static_cast<std::size_t>(count);
  }

  std::string_view read_fixed(std::size_t size) {
    if (size > rest().size()) [[unlikely]] {
      fail(Fault::cut_short);
      return {};
    }
    at_ += size;
    return {at_ - size, size};
  }

  std::string_view read_sized() { return read_fixed(read_size()); }

  template <class T>
  T read_raw() {
    const std::string_view raw = read_fixed(sizeof(T));
    return raw.empty() ? T{} : bytes::load<T>(raw.data());
  }

 private:
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  Fault fault_ = Fault::none;
};

/// The content of a `duration`.
struct RawDuration {
  std::uint32_t months = 0;
  std::uint32_t days = 0;
  std::uint32_t millis = 0;
};

}  // namespace penstock::avro
