#include "formats/csv/csv_framer.hpp"

#include <fmt/core.h>

#include "core/limits.hpp"
#include "core/log.hpp"
#include "formats/csv/cells.hpp"
#include "formats/csv/dialect.hpp"
#include "formats/csv/row_scanner.hpp"
#include "formats/csv/sniffing.hpp"

namespace penstock::csv {
namespace {

/// Doubled until it holds a record. A fixed size keeps the verdict from depending on how the bytes arrive.
constexpr std::size_t first_sample_bytes = std::size_t{64} << 10;

/// Excel's `sep=;`, perhaps in quotes or padded with that separator.
std::optional<char> announced_separator(std::string_view line) {
  const bool is_quoted = consume_prefix(line, "\"");
  if (line.size() < 5 || to_lower(line.substr(0, 4)) != "sep=") return std::nullopt;
  const std::string_view separator = line.substr(4, 1);
  line.remove_prefix(5);
  if (is_quoted && !consume_prefix(line, "\"")) return std::nullopt;
  const Result<Separator> parsed = SettingType<Separator>::parse(separator);
  return parsed.ok() && line.find_first_not_of(separator) == std::string_view::npos ? parsed->byte : std::nullopt;
}

class CsvFramer final : public Framer {
 public:
  CsvFramer(Hints hints, bool removes_guards, std::string_view context)
      : hints_(std::move(hints)), removes_guards_(removes_guards) {
    if (context.empty()) return;
    const Dialect stored = Dialect::unpack(context);
    adopt(stored);
    const std::vector<std::string>& names = hints_.columns.names;
    is_contradicted_ = hints_.separator.byte.value_or(separator_) != separator_ ||
                       (!names.empty() && (names.size() > stored.names.size() ||
                                           !std::equal(names.begin(), names.end(), stored.names.begin())));
  }

  Frame next(std::string_view bytes, More more) override {
    if (is_contradicted_) [[unlikely]] {
      failure_ = fatal_error("the rows before this one were read with another csv.separator or csv.columns",
                             "undo that change, or give the source a new id to read the file anew");
      return {Frame::Kind::failure};
    }
    if (context_.empty()) [[unlikely]] {
      const Result<Frame> frame = read_preamble(bytes, more);
      if (frame.ok()) return *frame;
      failure_ = frame.error();
      return {Frame::Kind::failure};
    }
    const std::optional<RowEnd> end = scanner_.next(bytes, more);
    if (!end) return {};
    Frame::Kind kind = Frame::Kind::record;
    if (end->has_unclosed_quote) [[unlikely]] {
      kind = Frame::Kind::failure;
      failure_ = record_error("a quote is not closed", "close it, and double each quote inside the cell");
    } else if (!was_cut_ && is_blank(bytes.substr(0, end->size))) [[unlikely]] {
      kind = Frame::Kind::filler;
    }
    was_cut_ = false;
    return {kind, end->size, end->consumed, end->newlines};
  }

  void drop_front(std::size_t count) override {
    scanner_.drop_front(count);
    was_cut_ = true;
  }
  [[nodiscard]] Error failure() const override { return failure_; }
  [[nodiscard]] std::string context() const override { return context_; }

 private:
  void adopt(const Dialect& dialect) {
    context_ = dialect.pack();
    separator_ = dialect.separator.byte;
    scanner_ = RowScanner(dialect.separator, dialect.least_cells, dialect.most_cells);
    is_one_column_ = dialect.most_cells == 1;
    null_row_ = null_row_mark + std::string(dialect.names.size() - 1, separator_);
  }

  /// With one column, an empty line is the only way to write a null.
  [[nodiscard]] bool is_blank(std::string_view row) const {
    return std::ranges::all_of(row, [&](char byte) { return byte == separator_ || is_space(byte); }) &&
           !is_one_column_ && row != null_row_;
  }

  Result<Frame> read_preamble(std::string_view bytes, More more) {
    const Frame frame = skip_lines(bytes, more) ? PENSTOCK_TRY(read_header(bytes, more)) : Frame{};
    if (frame.kind == Frame::Kind::incomplete && bytes.size() > limits().record_bytes) {
      return fatal_error(
          fmt::format("no header and record end within the first {}", describe_bytes(limits().record_bytes)),
          "look for a quote that is not closed, or raise limits.record-bytes");
    }
    if (frame.kind != Frame::Kind::incomplete) {
      skipped_ = {};
      sample_bytes_ = first_sample_bytes;
    }
    return frame;
  }

  /// Passes the byte-order mark, `csv.skipRows` and a `sep=` line. False if more bytes are needed.
  bool skip_lines(std::string_view bytes, More more) {
    if (skipped_.consumed == 0 && bytes.starts_with(byte_order_mark)) skipped_.consumed = byte_order_mark.size();
    while (skipped_.newlines < std::max<std::size_t>(hints_.skip_rows.value_or(0), 1)) {
      const RowEnd line = end_of_line(bytes, skipped_.consumed);
      const bool may_grow = line.consumed == bytes.size() && !bytes.ends_with('\n');
      if (may_grow && more < More::unlikely) return false;
      const std::string_view text = bytes.substr(skipped_.consumed, line.size - skipped_.consumed);
      const std::optional<char> announced = skipped_.newlines == 0 ? announced_separator(text) : std::nullopt;
      if (!hints_.separator.byte) hints_.separator.byte = announced;
      if (!announced && skipped_.newlines >= hints_.skip_rows.value_or(0)) return true;
      if (line.newlines == 0 && more != More::none) return false;
      skipped_ = {line.size, line.consumed, skipped_.newlines + line.newlines};
      if (line.newlines == 0) break;
    }
    return true;
  }

  Result<Frame> read_header(std::string_view bytes, More more) {
    const std::string_view rest = bytes.substr(skipped_.consumed);
    for (;; sample_bytes_ *= 2) {
      const bool has_all = rest.size() <= sample_bytes_;
      if (has_all && more == More::coming) return Frame{};
      std::string_view sample = rest.substr(0, sample_bytes_);
      if (!has_all) sample = sample.substr(0, sample.find_last_of("\r\n", sample.size() - 2) + 1);
      const std::optional<TableStart> table = PENSTOCK_TRY(find_table(sample, hints_));
      if (table && table->has_whole_record) return start_table(rest, *table);
      if (!has_all) continue;
      if (more == More::paused) return Frame{};
      if (table) return start_table(rest, *table);
      // Once consumed, skipped lines would be counted again from there.
      if (more != More::none && skipped_.newlines > 0) return Frame{};
      return Frame{Frame::Kind::filler, 0, bytes.size(), static_cast<std::size_t>(std::ranges::count(bytes, '\n'))};
    }
  }

  Result<Frame> start_table(std::string_view rest, const TableStart& table) {
    const std::string_view first_row = rest.substr(table.offset, table.first_row.size);
    Dialect dialect = PENSTOCK_TRY(Dialect::of(first_row, table.separator, hints_, removes_guards_));
    dialect.most_cells = std::max(dialect.most_cells, table.padded_cells);
    adopt(dialect);
    const std::size_t newlines = skipped_.newlines + table.newlines;
    if (table.title_rows > 0) {
      log::warn(fmt::format("csv: the header is on line {}; skipped {} above it: {} (csv.skipRows overrides this)",
                            newlines + 1, describe_count(table.title_rows, "title row"),
                            quoted(trim(rest.substr(0, table.offset)))));
    }
    if (table.may_be_title && !hints_.skip_rows) {
      log::warn(fmt::format("csv: took {} as the name of the only column; if it is a title, set csv.skipRows",
                            quoted(first_row)));
    }
    if (!hints_.has_header) return Frame{Frame::Kind::new_context, 0, skipped_.consumed, skipped_.newlines};
    // Looked for again, since the sample may end between a CR and its LF.
    const std::size_t end = end_of_line(rest, table.offset + table.first_row.size).consumed;
    return Frame{Frame::Kind::new_context, 0, skipped_.consumed + end, newlines + table.first_row.newlines};
  }

  Hints hints_;
  bool removes_guards_;
  bool is_contradicted_ = false;
  RowEnd skipped_;
  std::size_t sample_bytes_ = first_sample_bytes;

  std::string context_;
  char separator_ = no_separator;
  RowScanner scanner_{Delimiter{}};
  std::string null_row_;
  bool is_one_column_ = false;
  bool was_cut_ = false;
  Error failure_;
};

}  // namespace

std::unique_ptr<Framer> make_csv_framer(const Hints& hints, bool removes_guards, std::string_view context) {
  return std::make_unique<CsvFramer>(hints, removes_guards, context);
}

}  // namespace penstock::csv
