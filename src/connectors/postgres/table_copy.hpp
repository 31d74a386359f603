#pragma once

#include <optional>
#include <string>

#include "connectors/postgres/row_reader.hpp"
#include "plugin/context.hpp"

namespace penstock::postgres {

/// The offset of the marker that ends a copy.
inline constexpr Offset end_of_copy{UINT64_MAX, 0};

/// Reads rows of one table by COPY, as snapshot records whose offsets are their places: page and item.
class TableCopy {
 public:
  TableCopy(Connection& connection, const TableLayout& layout, const Context& context)
      : connection_(connection), reader_(layout), context_(context) {}

  /// `from` is what follows FROM in the query.
  Status start(const std::string& from);
  /// Gives false with the last batch, which ends in a marker.
  Result<bool> read(Batch& batch);

 private:
  Status add_row(std::string_view line, Value metadata, Batch& batch);

  Connection& connection_;
  RowReader reader_;
  const Context& context_;
  std::string position_head_;
};

}  // namespace penstock::postgres
