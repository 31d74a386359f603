#include "core/column_places.hpp"

#include <algorithm>

namespace penstock {

void ColumnPlaces::match(const Shape& shape, const TableSchema& table) {
  shape_id_ = shape.id;
  places_.clear();
  std::vector<bool> is_column(shape.names.size());
  std::size_t next = 0;  // Rows nearly always keep the table's order.
  for (const Column& column : table.columns) {
    const bool is_next = next < shape.names.size() && bytes::equal(shape.names[next], column.name);
    const std::size_t place = places_.emplace_back(is_next ? next : shape.index_of(column.name));
    if (place == Shape::absent) continue;
    is_column[place] = true;
    next = place + 1;
  }
  const auto stray = static_cast<std::size_t>(std::find(is_column.begin(), is_column.end(), false) - is_column.begin());
  stray_ = stray < shape.names.size() ? std::optional(shape.names[stray]) : std::nullopt;
}

}  // namespace penstock
