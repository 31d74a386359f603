#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace penstock {

/// Hands out memory by moving a pointer and takes it all back at once. No destructor ever runs.
class Arena {
 public:
  static constexpr std::size_t alignment = 8;

  /// Room for `count` objects, not initialised.
  template <class T>
    requires std::is_trivially_destructible_v<T> && (alignof(T) <= alignment)
  T* allocate(std::size_t count = 1) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
    const std::size_t size = (count * sizeof(T) + alignment - 1) & ~(alignment - 1);
    if (size > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      add_block(size);
    }
    std::byte* memory = next_;
    next_ += size;
    return reinterpret_cast<T*>(memory);
  }

  template <class T>
  T* make(const T& object) {
    return std::construct_at(allocate<T>(), object);
  }

  template <class T>
  std::span<T> copy(std::span<const T> items) {
    T* memory = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), memory);
    return {memory, items.size()};
  }

  std::string_view copy(std::string_view text) { return {copy(std::span(text)).data(), text.size()}; }

  /// Invalidates everything handed out. Blocks of the ordinary size are kept for reuse.
  void reset();
  [[nodiscard]] std::size_t reserved_bytes() const { return reserved_; }
  /// Of the blocks that were drawn on since the last `reset`.
  [[nodiscard]] std::size_t used_bytes() const;

 private:
  struct Block {
    std::unique_ptr<std::byte[]> memory;
    std::size_t size = 0;
  };

  void add_block(std::size_t size);

  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::vector<Block> used_;
  std::vector<Block> spare_;
  std::size_t reserved_ = 0;
};

}  // namespace penstock
