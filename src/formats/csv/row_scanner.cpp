#include "formats/csv/row_scanner.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock::csv {
namespace {

using More = Framer::More;

/// After an unclosed quote, this many lines in a row must have the right width to be trusted as rows.
constexpr std::size_t convincing_lines = 2;

bool is_line_break(char byte) { return byte == '\n' || byte == '\r'; }

std::size_t past_line_break(std::string_view bytes, std::size_t at) {
  return at + (bytes[at] == '\r' && at + 1 < bytes.size() && bytes[at + 1] == '\n' ? 2 : 1);
}

}  // namespace

RowEnd end_of_line(std::string_view bytes, std::size_t from) {
  const std::size_t end = bytes::find_any<'\n', '\r'>(bytes, from);
  return end == bytes.size() ? RowEnd{end, end, 0} : RowEnd{end, past_line_break(bytes, end), 1};
}

std::optional<RowEnd> RowScanner::next(std::string_view bytes, More more) {
  const std::optional<RowEnd> end = scan(bytes, more);
  if (end) row_ = {};
  return end;
}

void RowScanner::drop_front(std::size_t count) {
  row_.at -= count;
  row_.spoiled_to = 0;
  row_.is_oversized = true;
}

std::optional<RowEnd> RowScanner::scan(std::string_view bytes, More more) {
  while (true) {
    const std::size_t at = row_.at = bytes::find_any<'"', '\n', '\r'>(bytes, row_.at);
    if (row_.in_quotes && !row_.is_oversized && at > limits().record_bytes) [[unlikely]] {
      const Recovery recovery = recover(bytes.substr(0, limits().record_bytes));
      if (recovery.is_convincing) return recovery.end;
      row_.is_oversized = true;
    }
    if (at == bytes.size()) return at_end(bytes, more);
    // What a quote or CR means depends on the byte after it.
    if (at + 1 == bytes.size() && bytes[at] != '\n' && more != More::none) [[unlikely]] {
      if (more != More::unlikely || row_.in_quotes != (bytes[at] == '"')) return std::nullopt;
      if (row_.in_quotes) return at_end(bytes, more);
    }
    if (bytes[at] != '"') {
      row_.at = past_line_break(bytes, at);
      ++row_.newlines;
      if (!row_.in_quotes) return RowEnd{at, row_.at, row_.newlines};
    } else if (!row_.in_quotes) {
      pass_outer_quote(bytes);
    } else if (!pass_inner_quote(bytes)) {
      return recover(bytes.substr(0, at)).end;
    }
  }
}

std::optional<RowEnd> RowScanner::at_end(std::string_view bytes, More more) {
  const RowEnd whole{bytes.size(), bytes.size(), row_.newlines};
  if (more == More::none) return row_.in_quotes && !row_.is_oversized ? recover(bytes).end : whole;
  if (more != More::unlikely) return std::nullopt;
  if (count_cells(bytes, separator_) >= least_cells_ || trim(bytes).empty()) return whole;
  // With one column, any line has the right width.
  if (row_.in_quotes && !row_.is_oversized && most_cells_ > 1) {
    if (const Recovery recovery = recover(bytes); recovery.is_convincing) return recovery.end;
  }
  return std::nullopt;
}

void RowScanner::pass_outer_quote(std::string_view bytes) {
  const std::size_t at = row_.at++;
  // Quotes that were not doubled, as in "say "hi" twice", come in pairs, so such a cell is followed to its end.
  const std::size_t spoiled_to = std::exchange(row_.spoiled_to, 0);
  const bool reopens =
      spoiled_to > 0 && bytes.substr(spoiled_to, at - spoiled_to).find(separator_.byte) == std::string_view::npos;
  if (at == 0 || separator_.precedes(bytes, at) || reopens) {
    row_.in_quotes = true;
    row_.opened_at = at;
    row_.newlines_at_opening = row_.newlines;
  }
}

/// False if the quote opens a cell of a later row.
bool RowScanner::pass_inner_quote(std::string_view bytes) {
  const std::size_t at = row_.at++;
  const char after = row_.at < bytes.size() ? bytes[row_.at] : '\n';
  if (after == '"') {
    ++row_.at;
    return true;
  }
  row_.in_quotes = false;
  if (after == separator_.byte || is_line_break(after)) return true;
  row_.spoiled_to = row_.at;
  const std::size_t before = bytes.find_last_not_of('"', at);
  return row_.is_oversized || row_.newlines == row_.newlines_at_opening ||
         (!separator_.precedes(bytes, before + 1) && !is_line_break(bytes[before]));
}

/// `bytes` ends where the quote was given up. Its last line may be only the start of a row.
RowScanner::Recovery RowScanner::recover(std::string_view bytes) const {
  RowEnd end = end_of_line(bytes, row_.opened_at);
  end.newlines += row_.newlines_at_opening;
  std::size_t newlines = end.newlines;
  std::size_t good_lines = 0;
  for (std::size_t start = end.consumed; start < bytes.size() && good_lines < convincing_lines;) {
    const RowEnd line = end_of_line(bytes, start);
    const std::string_view text = bytes.substr(start, line.size - start);
    const std::size_t cells = count_cells(text, separator_);
    // A last line without an ending may be cut short, so it does not speak against those before it.
    const bool is_excused = line.newlines == 0 && (good_lines > 0 || !row_.in_quotes);
    newlines += line.newlines;
    start = line.consumed;
    if (cells >= least_cells_ && cells <= most_cells_) {
      ++good_lines;
    } else if (!text.empty() && !is_excused) {
      end = {line.size, line.consumed, newlines};
      good_lines = 0;
    }
  }
  end.has_unclosed_quote = true;
  return {end, good_lines == convincing_lines};
}

}  // namespace penstock::csv
