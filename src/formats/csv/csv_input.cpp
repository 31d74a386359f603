#include <fmt/core.h>

#include "formats/csv/cells.hpp"
#include "formats/csv/csv_framer.hpp"
#include "formats/csv/dialect.hpp"

namespace penstock::csv {
namespace {

class CsvDecoder {
 public:
  CsvDecoder(std::vector<std::string> null_markers, bool removes_guards)
      : null_markers_(std::move(null_markers)), removes_guards_(removes_guards) {}

  Status process(Record& record, Step& step) {
    ValuePool& values = step.values();
    if (generation_ != values.generation()) [[unlikely]] {
      PENSTOCK_TRY(start_batch(step.format_context(), values));
    }
    const std::string_view row = record.after.chars();
    if (!is_utf8(row)) return record_error("the row is not UTF-8", std::string(charset_remedy));

    ValuePool::NewMap made = values.new_map(*all_columns_);
    const std::span<Value> slots = made.slots;
    std::size_t cells = 0;
    std::size_t last_filled = 0;
    const bool is_well_formed = split_row(row, dialect_.separator, [&](const Cell& cell) {
      if (cells < slots.size()) slots[cells] = value_of(cell, values);
      ++cells;
      if (!cell.raw.empty()) last_filled = cells;
    });
    if (!is_well_formed) {
      return record_error(fmt::format("cell {} has text after its closing quote", cells + 1),
                          "double each quote inside a quoted cell");
    }
    if (cells < dialect_.least_cells || cells > dialect_.most_cells || last_filled > slots.size()) {
      return wrong_width(cells);
    }
    if (cells > 1 && row.size() == cells && row.front() == null_row_mark) slots.front() = Value();
    if (slots.size() > dialect_.least_cells) [[unlikely]] {
      std::ranges::fill(slots.subspan(std::min(cells, slots.size())), Value());
      if (last_filled <= dialect_.least_cells) ValuePool::reshape(made, *named_columns_);
    }
    // Declaring the row says that its values have their true types: every column is text.
    record.after = made.map.annotated(annotation_for(DeclaredType::Kind::row));
    record.key = Value();
    return {};
  }

 private:
  Status start_batch(std::string_view context, ValuePool& values) {
    if (context != context_) {
      context_ = context;
      dialect_ = Dialect::unpack(context);
    }
    names_.clear();
    for (const std::string& name : dialect_.names) names_.push_back(values.arena().copy(name));
    all_columns_ = PENSTOCK_TRY(values.shape(names_));
    named_columns_ = PENSTOCK_TRY(values.shape(std::span(names_).first(dialect_.least_cells)));
    generation_ = values.generation();
    return {};
  }

  [[gnu::always_inline]] Value value_of(const Cell& cell, ValuePool& values) const {
    std::string_view text = cell.raw;
    if (!cell.is_quoted && (text.empty() || (!null_markers_.empty() && is_null_marker(text)))) return {};
    if (cell.has_doubled_quotes) [[unlikely]] {
      char* const copy = values.arena().allocate<char>(text.size());
      text = {copy, Cell(cell).copy_text(copy)};
    }
    return Value::of_text(removes_guards_ ? without_guard(text) : text);
  }

  [[nodiscard]] bool is_null_marker(std::string_view text) const {
    return std::ranges::find(null_markers_, text) != null_markers_.end();
  }

  [[nodiscard]] Error wrong_width(std::size_t cells) const {
    return record_error(fmt::format("the row has {}, but the file has {}", describe_count(cells, "cell"),
                                    describe_count(dialect_.least_cells, "column")),
                        cells > dialect_.least_cells
                            ? "put quotes around a cell that holds the separator, or set csv.separator or csv.skipRows"
                            : "give each column a cell, and put quotes around one that holds a line break");
  }

  std::vector<std::string> null_markers_;
  bool removes_guards_;
  std::string context_;
  Dialect dialect_;
  // These hold for one batch.
  std::uint64_t generation_ = 0;
  std::vector<std::string_view> names_;
  const Shape* all_columns_ = nullptr;
  const Shape* named_columns_ = nullptr;
};

struct CsvInput : Hints {
  static constexpr bool frames_messages = true;

  std::vector<std::string> null_markers;
  bool removes_guards = true;

  static void describe(Spec<CsvInput>& spec) {
    spec.summary("Each row becomes the `after` of a keyless create, with text and nulls under the header's names.");
    spec.details("The separator and any title rows are found from the start of each file. See [CSV](csv.md).");
    spec.setting<Separator>("separator", &CsvInput::separator,
                            "`comma`, `semicolon`, `tab`, `bar` or one character. Found from the file if not set.");
    spec.setting<bool>("header", &CsvInput::has_header, "Whether the first row holds the names of the columns.");
    spec.setting<std::optional<std::size_t>>("skipRows", &CsvInput::skip_rows,
                                             "Lines to skip at the start. If set, no title is looked for.");
    spec.setting<ColumnNames>("columns", &CsvInput::columns, "Names for all columns, in place of the header's.");
    spec.setting("null", &CsvInput::null_markers, "Unquoted cells that mean null, besides the empty one.");
    spec.setting("formulaGuard", &CsvInput::removes_guards, "Take off an apostrophe that stands before a formula.");
  }

  [[nodiscard]] std::unique_ptr<Framer> make_framer(std::string_view context) const {
    return make_csv_framer(*this, removes_guards, context);
  }
  [[nodiscard]] CsvDecoder decoder() const { return {null_markers, removes_guards}; }
};
PENSTOCK_INPUT_FORMAT("csv", CsvInput);

}  // namespace
}  // namespace penstock::csv
