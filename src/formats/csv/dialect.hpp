#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/cells.hpp"
#include "formats/csv/settings.hpp"

namespace penstock::csv {

/// All that is needed to read the rows of one file. Packed, it is the framer's context.
struct Dialect {
  Delimiter separator;
  std::vector<std::string> names;
  /// The names past these were made up for empty cells at the end of the header. Rows may leave them out.
  std::size_t least_cells = 0;
  /// Cells past the names must be empty.
  std::size_t most_cells = 0;

  /// `first_row` is the header, or else the first record.
  static Result<Dialect> of(std::string_view first_row, Delimiter separator, const Hints& hints, bool removes_guards);

  [[nodiscard]] std::string pack() const;
  static Dialect unpack(std::string_view context);
};

inline constexpr std::string_view charset_remedy = "set charset to the file's encoding, such as windows-1252";

}  // namespace penstock::csv
