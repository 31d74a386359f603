#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace penstock {

/// Growable bytes that can be written in place: `room`, write, then `advance_to`.
class Buffer {
 public:
  /// This many bytes past the capacity are allocated too, for vector code that reads or writes whole blocks.
  static constexpr std::size_t padding = 64;

  Buffer() = default;
  explicit Buffer(std::string_view bytes) { append(bytes); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  /// The end of the content, with at least `count` writable bytes behind it. Invalidates views.
  char* room(std::size_t count) {
    if (count >= static_cast<std::size_t>(limit_ - end_)) [[unlikely]] {
      grow(count);
    }
    return end_;
  }
  void advance_to(char* end) { end_ = end; }

  void append(std::string_view bytes) {
    if (bytes.empty()) return;
    std::memcpy(room(bytes.size()), bytes.data(), bytes.size());
    end_ += bytes.size();
  }
  void append(char byte) {
    *room(1) = byte;
    ++end_;
  }

  void truncate(std::size_t size) { end_ = begin_.get() + size; }
  void clear() { truncate(0); }
  /// Clears, and gives the memory back if one large use made it grow past `keep_bytes`.
  void clear_and_trim(std::size_t keep_bytes = std::size_t{1} << 20) {
    if (capacity() > keep_bytes) *this = Buffer();
    clear();
  }

  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_.get()); }
  [[nodiscard]] std::size_t capacity() const { return static_cast<std::size_t>(limit_ - begin_.get()); }
  [[nodiscard]] std::string_view view() const { return {begin_.get(), size()}; }

  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

 private:
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };

  void grow(std::size_t count);

  std::unique_ptr<char, Free> begin_;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace penstock
