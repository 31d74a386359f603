#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "formats/csv/row_scanner.hpp"
#include "formats/csv/settings.hpp"

namespace penstock::csv {

/// Where a table starts in a sample, and how its cells are separated.
struct TableStart {
  Delimiter separator;
  std::size_t offset = 0;    ///< Of the header, or else of the first record.
  std::size_t newlines = 0;  ///< Before that.
  RowEnd first_row;          ///< Counted from `offset`.
  std::size_t title_rows = 0;
  /// Set if all sampled records have this many cells, and those past the header's are empty.
  std::size_t padded_cells = 0;
  bool has_whole_record = false;
  /// In a single column, a title cannot be told from a header above a null.
  bool may_be_title = false;
};

/// Nothing if the sample has only blank rows. Fails if it can be read in two ways that are equally good.
Result<std::optional<TableStart>> find_table(std::string_view sample, const Hints& hints);

}  // namespace penstock::csv
