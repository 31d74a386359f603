#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/csv/cell_writer.hpp"
#include "formats/csv/settings.hpp"
#include "plugin/format.hpp"

namespace penstock::csv {

/// How the user wants files written.
struct Style {
  Separator separator{','};
  std::string line_ending = "lf";
  bool has_header = true;
  bool has_byte_order_mark = false;
  bool guards_formulas = true;
  ColumnNames columns;

  [[nodiscard]] char separator_byte() const { return separator.byte.value_or(','); }
};

/// The columns of an output file. Immutable once shared.
struct Header {
  /// Requires distinct names.
  Header(std::vector<std::string> column_names, const Style& style);

  std::vector<std::string> names;
  std::unordered_map<std::string, std::size_t> column_of;
  CellWriter cells;
  LayoutPtr layout;
  bool ends_lines_with_cr;
  bool is_inherited = false;  ///< Read from a file that was there before.
};
using HeaderPtr = std::shared_ptr<const Header>;

/// The header that all encoders of one destination write under. It only ever widens, and lasts while an encoder
/// holds it, so that each run starts afresh. Thread-safe.
class SharedHeader {
 public:
  /// The current header, widened if `row` has a name that it lacks. Fails if the style allows no widening.
  Result<HeaderPtr> fit(const Shape& row, const TableSchema* table, const Style& style);
  /// Takes over the first row of a file, if it is a header.
  void inherit(std::string_view file_start, const Style& style);
  [[nodiscard]] bool is_current(const Header* header) const {
    return latest_.load(std::memory_order_relaxed) == header;
  }

 private:
  HeaderPtr replace(Header header);

  std::mutex mutex_;
  std::weak_ptr<const Header> current_;
  HeaderPtr inherited_;
  std::atomic<const Header*> latest_ = nullptr;
};

}  // namespace penstock::csv
