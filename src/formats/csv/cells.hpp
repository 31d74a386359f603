#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

#include "core/bytes.hpp"

// The cells of one row, and the conventions that the reader and the writer share.
namespace penstock::csv {

/// The separators that are found without a setting.
inline constexpr std::string_view usual_separators = ",;\t|";
/// For a file of one column: no row holds this byte outside quotes.
inline constexpr char no_separator = '\n';
/// Starts a row of nulls, since separators alone are what a spreadsheet saves for a blank row.
inline constexpr char null_row_mark = ' ';
/// In front of a cell, makes a spreadsheet take it as text.
inline constexpr char formula_guard = '\'';

/// Whether a spreadsheet would run `text`, leaving guards in front of it aside. Such text is written with one more
/// guard and read with one fewer, so all text reads back.
bool is_formula(std::string_view text);

inline std::string_view without_guard(std::string_view text) {
  return text.starts_with(formula_guard) && is_formula(text) ? text.substr(1) : text;
}

/// What stands between two cells.
struct Delimiter {
  char byte = ',';
  bool takes_space = false;  ///< One space after the byte belongs to it, as in `a, b`.

  /// Whether a cell starts at `at`, which is outside quotes.
  [[nodiscard]] bool precedes(std::string_view row, std::size_t at) const {
    if (takes_space && at > 1 && row[at - 1] == ' ') --at;
    return at > 0 && row[at - 1] == byte;
  }
};

struct Cell {
  std::string_view raw;  ///< Without the quotes around it.
  bool is_quoted = false;
  bool has_doubled_quotes = false;

  /// Needs room for `raw`, and returns the end of what it wrote.
  char* copy_text(char* to) const;
  [[nodiscard]] std::string text() const;
};

/// Gives the places of a row's separators and quotes in order, and then the row's size.
class Stops {
 public:
  Stops(std::string_view row, char separator) : row_(row), separator_(separator) {}

  [[gnu::always_inline]] std::size_t next() {
    for (; found_ == 0; searched_ += block) {
      if (searched_ >= row_.size()) return row_.size();
      found_ = search();
    }
    const std::size_t place = searched_ - block + static_cast<std::size_t>(std::countr_zero(found_));
    found_ &= found_ - 1;
    return place;
  }

 private:
  static constexpr std::size_t block = sizeof(bytes::Block);

  [[nodiscard, gnu::always_inline]] unsigned search() const {
    bytes::Block loaded{};
    std::size_t start = 0;
    if (row_.size() >= block) [[likely]] {
      start = std::min(searched_, row_.size() - block);  // The last block overlaps the one before.
      loaded = bytes::load<bytes::Block>(row_.data() + start);
    } else {
      std::memcpy(&loaded, row_.data(), row_.size());
    }
    return bytes::lanes((loaded == static_cast<unsigned char>(separator_)) | (loaded == '"')) >> (searched_ - start);
  }

  std::string_view row_;
  char separator_;
  std::size_t searched_ = 0;
  unsigned found_ = 0;
};

/// Calls `take(Cell)` for each cell of a row that has no line ending. Stops and gives false at a quoted cell that is
/// not closed, or that has text after its closing quote.
[[gnu::always_inline]] inline bool split_row(std::string_view row, Delimiter separator, auto take) {
  Stops stops(row, separator.byte);
  for (std::size_t start = 0; start <= row.size();) {
    std::size_t end = stops.next();
    const auto at_quote = [&] { return end < row.size() && row[end] == '"'; };
    Cell cell;
    if (end == start && at_quote()) {
      cell.is_quoted = true;
      for (;; cell.has_doubled_quotes = true) {
        for (end = stops.next(); !at_quote(); end = stops.next()) {
          if (end == row.size()) return false;
        }
        const std::size_t quote = end;
        end = stops.next();
        if (end != quote + 1) return false;
        if (!at_quote()) break;
      }
      cell.raw = {row.data() + start + 1, end - start - 2};
    } else {
      while (at_quote()) end = stops.next();
      cell.raw = {row.data() + start, end - start};
    }
    take(cell);
    start = end + 1;
    if (separator.takes_space && start < row.size() && row[start] == ' ') ++start;
  }
  return true;
}

/// Zero for a malformed row.
std::size_t count_cells(std::string_view row, Delimiter separator);

}  // namespace penstock::csv
