#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "formats/csv/cells.hpp"
#include "plugin/format.hpp"

namespace penstock::csv {

/// Where a row ends.
struct RowEnd {
  std::size_t size = 0;
  std::size_t consumed = 0;  ///< With the line ending.
  std::size_t newlines = 0;
  bool has_unclosed_quote = false;
};

/// The end of the line that `from` lies in, whatever quotes it has: at LF, CRLF, a lone CR or the end of `bytes`.
RowEnd end_of_line(std::string_view bytes, std::size_t from);

/// Finds the ends of rows, under the contract of `Framer::next`.
///
/// A quote counts as unclosed if the input or the record limit comes first, or if the next quote is on a later line and
/// plainly opens a cell. Its row then ends before the first lines that look like rows of their own.
class RowScanner {
 public:
  /// A good row has from `least_cells` to `most_cells`.
  explicit RowScanner(Delimiter separator, std::size_t least_cells = 1, std::size_t most_cells = std::string_view::npos)
      : separator_(separator), least_cells_(least_cells), most_cells_(most_cells) {}

  /// Nothing if more bytes are needed.
  std::optional<RowEnd> next(std::string_view bytes, Framer::More more);
  void drop_front(std::size_t count);

 private:
  struct Progress {
    std::size_t at = 0;
    std::size_t newlines = 0;
    std::size_t opened_at = 0;
    std::size_t newlines_at_opening = 0;
    std::size_t spoiled_to = 0;  ///< Past the last quote of a cell that went on after it was closed; else 0.
    bool in_quotes = false;
    bool is_oversized = false;
  };

  /// The end of a row with an unclosed quote.
  struct Recovery {
    RowEnd end;
    bool is_convincing = false;  ///< Enough good rows follow to rule out a cell that is still being written.
  };

  std::optional<RowEnd> scan(std::string_view bytes, Framer::More more);
  std::optional<RowEnd> at_end(std::string_view bytes, Framer::More more);
  void pass_outer_quote(std::string_view bytes);
  [[nodiscard]] bool pass_inner_quote(std::string_view bytes);
  [[nodiscard]] Recovery recover(std::string_view bytes) const;

  Delimiter separator_;
  std::size_t least_cells_;
  std::size_t most_cells_;
  Progress row_;
};

}  // namespace penstock::csv
