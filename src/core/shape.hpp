#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/arena.hpp"
#include "core/bytes.hpp"
#include "core/result.hpp"

namespace penstock {

class NameIndex;

/// The field names of a map, in order and distinct. Immutable, and shared by a batch's maps of that layout.
struct Shape {
  static constexpr std::size_t absent = static_cast<std::size_t>(-1);

  /// Never reused in this process and never 0, so a plan cached under it cannot go stale.
  std::uint64_t id = 0;
  std::span<const std::string_view> names;
  // Set by a ShapeTable: the hash that it files the shape under, and for a wide shape the places of the names.
  std::uint64_t hash = 0;
  NameIndex* name_index = nullptr;

  /// The place of the name, or `absent`. Its time does not grow with the width of a shape from a ShapeTable.
  [[nodiscard]] std::size_t index_of(std::string_view name) const;

  [[nodiscard, gnu::always_inline]] bool has_names(std::span<const std::string_view> others) const {
    return std::ranges::equal(names, others, [](auto left, auto right) { return bytes::equal(left, right); });
  }
};

/// Finds or makes the one Shape for a list of names. Shapes live in an arena and go with it.
class ShapeTable {
 public:
  /// Fails if a name repeats. The text of the names must live as long as `arena`'s content.
  Result<const Shape*> intern(std::span<const std::string_view> names, Arena& arena);
  /// `shape` and then `name`, which it must lack. Adding names one by one takes constant time and memory for each.
  const Shape& extend(const Shape& shape, std::string_view name, Arena& arena);
  void clear();

 private:
  struct Entry {
    std::uint64_t hash = 0;
    const Shape* shape = nullptr;
  };

  Entry& entry_for(std::uint64_t hash, const auto& is_wanted);
  void grow();

  std::vector<Entry> entries_;  // Open addressing; the size is a power of two.
  std::size_t count_ = 0;
  std::vector<std::uint64_t> name_hashes_;
  std::vector<std::uint32_t> seen_;
};

}  // namespace penstock
