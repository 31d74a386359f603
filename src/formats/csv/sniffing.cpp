#include "formats/csv/sniffing.hpp"

#include <fmt/core.h>

#include <span>
#include <vector>

#include "formats/csv/cells.hpp"

namespace penstock::csv {
namespace {

constexpr std::size_t max_sampled_rows = 100;
constexpr std::size_t max_title_rows = 20;

/// A row that is not blank, as one separator splits it.
struct Row {
  std::string_view text;
  std::size_t offset = 0;
  std::size_t newlines = 0;
  RowEnd end;
  std::size_t cells = 0;
  std::size_t filled = 0;
  std::size_t last_filled = 0;  ///< Counted from 1.
  bool is_well_formed = true;
  bool starts_with_number = false;
  bool has_number = false;
  bool lacks_a_space = false;  ///< Between a separator and unquoted text.
  bool is_prose = false;       ///< Spaces follow its separators.
  bool follows_blank = false;
};

/// Amounts and dates too.
bool looks_numeric(std::string_view text) {
  return std::ranges::any_of(text, is_digit) && std::ranges::none_of(text, is_ascii_letter);
}

void measure(Row& row, Delimiter separator) {
  std::size_t spaced = 0;
  row.is_well_formed = split_row(row.text, separator, [&](const Cell& cell) {
    if (row.cells++ > 0) {
      const char* const start = cell.raw.data() - (cell.is_quoted ? 1 : 0);
      if (start[-1] == ' ' || (!cell.is_quoted && cell.raw.starts_with(' '))) {
        ++spaced;
      } else if (!cell.is_quoted && !cell.raw.empty()) {
        row.lacks_a_space = true;
      }
    }
    if (trim(cell.raw).empty()) return;
    const bool is_number = looks_numeric(cell.raw);
    if (row.filled++ == 0) row.starts_with_number = is_number;
    row.has_number = row.has_number || is_number;
    row.last_filled = row.cells;
  });
  row.is_prose = spaced > 0 && !row.lacks_a_space;
  if (!row.is_well_formed) {
    row.last_filled = ++row.cells;
    ++row.filled;
  }
}

std::vector<Row> sample_rows(std::string_view sample, Delimiter separator, bool has_header) {
  std::vector<Row> rows;
  RowScanner scanner(separator);
  bool follows_blank = false;
  for (std::size_t offset = 0, newlines = 0; offset < sample.size() && rows.size() < max_sampled_rows;) {
    const RowEnd end = scanner.next(sample.substr(offset), Framer::More::none).value_or(RowEnd{});
    Row row{sample.substr(offset, end.size), offset, newlines, end};
    measure(row, separator);
    // Empty text in quotes makes a record, but no header.
    const bool is_blank =
        row.filled == 0 && ((has_header && rows.empty()) || row.text.find('"') == std::string_view::npos);
    row.follows_blank = std::exchange(follows_blank, is_blank);
    if (!is_blank) rows.push_back(row);
    offset += end.consumed;
    newlines += end.newlines;
  }
  return rows;
}

bool fits(const Row& row, const Row& header) {
  return row.is_well_formed && row.cells >= header.last_filled && row.last_filled <= header.cells;
}

/// Whether `row` says too little to be the header, given that `header` could be.
bool is_title(const Row& row, const Row& header) {
  const bool reads_as_note = (row.has_number && !header.has_number) || (row.is_prose && !header.is_prose);
  if (header.follows_blank && reads_as_note) return true;
  if (row.filled >= header.filled) return false;
  if (row.filled == 1) return row.last_filled == 1 || header.filled > 2;
  // Gaps are more usual in a header than an empty end is.
  const bool is_sparse = row.cells == header.cells && row.filled * (row.last_filled == row.filled ? 2 : 3) <= row.cells;
  return reads_as_note || (!header.has_number && (header.follows_blank || is_sparse));
}

std::size_t find_header(std::span<const Row> rows) {
  for (std::size_t index = std::min(rows.size() - 1, max_title_rows); index > 0; --index) {
    const Row& header = rows[index];
    if (header.filled < 2 || !header.is_well_formed || header.starts_with_number) continue;
    const std::span records = rows.subspan(index + 1);
    const auto fitting = std::ranges::count_if(records, [&](const Row& row) { return fits(row, header); });
    const bool is_borne_out = records.empty() ? header.follows_blank : fitting * 2 >= std::ssize(records);
    if (is_borne_out && std::ranges::all_of(rows.first(index), [&](const Row& row) { return is_title(row, header); })) {
      return index;
    }
  }
  return 0;
}

/// As in `tea;1,50`: another separator is there, and each comma stands between digits.
bool has_only_decimal_commas(std::string_view row) {
  for (std::size_t at = row.find(','); at != std::string_view::npos; at = row.find(',', at + 1)) {
    if (at == 0 || at + 1 == row.size() || !is_digit(row[at - 1]) || !is_digit(row[at + 1])) return false;
  }
  return row.find_first_of(usual_separators.substr(1)) != std::string_view::npos;
}

/// One way to read the sample.
struct Reading {
  Delimiter separator;
  std::vector<Row> rows;
  std::size_t first = 0;

  Reading(std::string_view sample, Delimiter tried, const Hints& hints)
      : separator(tried), rows(sample_rows(sample, tried, hints.has_header)) {
    if (!rows.empty() && hints.has_header && !hints.skip_rows) first = find_header(rows);
  }

  [[nodiscard]] const Row& header() const { return rows[first]; }
  [[nodiscard]] std::span<const Row> records() const { return std::span(rows).subspan(first + 1); }

  /// Two points for each row that is explained, less one if the separator may be punctuation. Zero rules it out.
  [[nodiscard]] std::size_t score(const Hints& hints) const {
    if (rows.empty() || header().cells < 2 || hints.columns.names.size() == 1) return 0;
    const bool doubts_commas = separator.byte == ',' && (header().is_prose || has_only_decimal_commas(header().text));
    const auto explained = std::ranges::count_if(records(), [&](const Row& row) {
      return fits(row, header()) && !(doubts_commas && has_only_decimal_commas(row.text));
    });
    if (!header().is_well_formed) return 1;
    return 2 * static_cast<std::size_t>(explained) + (doubts_commas || header().is_prose ? 2 : 3);
  }

  /// As in `name`, `Doe, Jane`, `Roe, Richard`, which may be one column or a title and two.
  [[nodiscard]] bool may_be_one_column() const {
    return first > 0 && header().is_prose && !header().follows_blank && rows.front().cells == 1;
  }

  /// Whether the rows that would be skipped as a title could just as well be the header and first records.
  [[nodiscard]] bool may_skip_records() const {
    const std::span above = std::span(rows).first(first);
    const auto is_full = [&](const Row& row) { return row.filled >= header().filled && !row.is_prose; };
    const auto is_ample = [&](const Row& row) {
      return row.filled * 2 > header().filled && row.filled > 1 && !row.is_prose;
    };
    return (first > 0 && is_full(above.front())) || std::ranges::count_if(above, is_ample) > 1;
  }

  [[nodiscard]] Result<std::optional<TableStart>> start(bool has_header) const {
    if (may_skip_records()) {
      return fatal_error(fmt::format("the header could be the first row, or the one {} further down",
                                     describe_count(header().newlines - rows.front().newlines, "line")),
                         "set csv.skipRows to the number of lines above the header, or to 0");
    }
    return describe_start(has_header);
  }

  [[nodiscard]] std::optional<TableStart> describe_start(bool has_header) const {
    if (rows.empty()) return std::nullopt;
    TableStart table{separator, header().offset, header().newlines, header().end, first};
    const std::size_t cells = rows.back().cells;
    const auto is_padded = [&](const Row& row) { return row.cells == cells && fits(row, header()); };
    if (std::ranges::all_of(records(), is_padded)) table.padded_cells = cells;
    const std::size_t first_record = first + (has_header ? 1 : 0);
    table.has_whole_record = first_record < rows.size() &&
                             rows[first_record].end.consumed > rows[first_record].end.size &&
                             !header().end.has_unclosed_quote;
    const auto is_set_apart = [](const Row& row) { return row.follows_blank || row.filled == 0; };
    table.may_be_title = has_header && header().cells == 1 && header().text.find(' ') != std::string_view::npos &&
                         std::ranges::any_of(records().first(std::min<std::size_t>(records().size(), 3)), is_set_apart);
    return table;
  }
};

/// A space after the separator is part of it if every row has one.
Reading read_with(char separator, std::string_view sample, const Hints& hints) {
  Reading plain(sample, {separator}, hints);
  if (plain.rows.empty() || !plain.header().is_prose) return plain;
  Reading spaced(sample, {separator, true}, hints);
  return !spaced.rows.empty() && std::ranges::none_of(spaced.records(), &Row::lacks_a_space) ? spaced : plain;
}

std::string name_of(char separator) { return SettingType<Separator>::print({separator}); }

}  // namespace

Result<std::optional<TableStart>> find_table(std::string_view sample, const Hints& hints) {
  if (hints.separator.byte) return read_with(*hints.separator.byte, sample, hints).start(hints.has_header);

  Reading best(sample, {no_separator}, hints);
  std::size_t best_score = 0;
  char rival = no_separator;
  for (const char separator : usual_separators) {
    Reading reading = read_with(separator, sample, hints);
    const std::size_t score = reading.score(hints);
    if (score > best_score) {
      best = std::move(reading);
      best_score = score;
      rival = no_separator;
    } else if (score == best_score && score > 0) {
      rival = separator;
    }
  }
  if (rival != no_separator) {
    return fatal_error(
        fmt::format("the cells could be separated by {} or by {}", name_of(best.separator.byte), name_of(rival)),
        "set csv.separator");
  }
  if (best.may_be_one_column()) {
    return fatal_error(
        fmt::format("this could be one column, or a title above columns separated by {}", name_of(best.separator.byte)),
        "set csv.separator for the columns, or `csv.skipRows: 0` for one column");
  }
  return best.start(hints.has_header);
}

}  // namespace penstock::csv
