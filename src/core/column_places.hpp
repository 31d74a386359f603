#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/schema.hpp"
#include "core/shape.hpp"

namespace penstock {

/// Where the columns of one table stand in its rows. Remembers the last shape, so keep one per table and thread.
class ColumnPlaces {
 public:
  /// For each column, its index in `shape` or `Shape::absent`. Holds until the next call.
  std::span<const std::size_t> in(const Shape& shape, const TableSchema& table) {
    if (shape.id != shape_id_) [[unlikely]] {
      match(shape, table);
    }
    return places_;
  }
  /// The first field of that shape that is no column.
  [[nodiscard]] std::optional<std::string_view> stray() const { return stray_; }

 private:
  void match(const Shape& shape, const TableSchema& table);

  std::uint64_t shape_id_ = 0;
  std::vector<std::size_t> places_;
  std::optional<std::string_view> stray_;
};

}  // namespace penstock
