#include "formats/csv/cells.hpp"
#include "formats/csv/header.hpp"
#include "plugin/row_format.hpp"

namespace penstock::csv {
namespace {

class CsvOutput final : public Encoder, public Style {
 public:
  static void describe(Spec<CsvOutput>& spec) {
    spec.summary("The current image as one row, under a header. Null is an empty cell, and empty text is `\"\"`.");
    spec.details("A field that the header lacks starts a new file with a wider one. See [CSV](csv.md).");
    spec.setting<Separator>("separator", &CsvOutput::separator, "`comma`, `semicolon`, `tab`, `bar` or one character.");
    spec.setting<bool>("header", &CsvOutput::has_header, "Whether to write the names of the columns.");
    spec.setting<ColumnNames>("columns", &CsvOutput::columns,
                              "The columns, in order. A field that is not among them is a record error.");
    spec.setting<std::string>("lineEnding", &CsvOutput::line_ending, "What ends a row.").one_of({"lf", "crlf"});
    spec.setting<bool>("byteOrderMark", &CsvOutput::has_byte_order_mark,
                       "Start each file with the mark by which Excel knows UTF-8.");
    spec.setting<bool>("formulaGuard", &CsvOutput::guards_formulas,
                       "Put an apostrophe before text that a spreadsheet would run as a formula.");
    declare_operation_field(spec, &CsvOutput::rows_);
  }

  [[nodiscard]] LayoutPtr fixed_layout() const {
    return columns.names.empty() ? nullptr : Header(columns.names, *this).layout;
  }
  void continue_after(std::string_view start) const { shared_->inherit(start, *this); }
  [[nodiscard]] const LayoutPtr& layout() const override { return header_ ? header_->layout : Encoder::layout(); }

  [[nodiscard]] bool can_say_deleted() const override { return rows_.can_say_deleted(); }

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    const Value row = PENSTOCK_TRY(rows_.row_of(record, values));
    if (row.is(Type::missing)) return {};
    Plan& plan = plans_[row.shape().id % plans_.size()];
    if (plan.shape_id != row.shape().id || !shared_->is_current(header_.get())) [[unlikely]] {
      PENSTOCK_TRY(make_plan(row.shape(), record.table, plan));
    }

    const CellWriter& cells = header_->cells;
    const char between = separator_byte();
    const std::size_t start = out.size();
    for (const std::size_t field : plan.fields) {
      const Value value = field == Shape::absent ? Value() : row.items()[field];
      if (value.is(Type::text)) {
        cells.write_text(value.chars(), out);
      } else if (const Status status = cells.write(value, json_, values, out); !status.ok()) {
        return status.error().within("field " + quoted(row.shape().names[field]));
      }
      out.append(between);
    }
    const std::size_t separators = plan.fields.size() - 1;
    out.truncate(out.size() - 1);
    if (out.size() - start == separators && separators > 0) [[unlikely]] {
      out.truncate(start);
      out.append(null_row_mark + std::string(separators, between));
    }
    if (header_->ends_lines_with_cr) out.append('\r');
    return {};
  }

 private:
  /// For each column of the header, the index of its field in rows of one shape.
  struct Plan {
    std::uint64_t shape_id = 0;
    std::vector<std::size_t> fields;
  };

  Status make_plan(const Shape& shape, const TableSchema* table, Plan& plan) {
    HeaderPtr header = PENSTOCK_TRY(shared_->fit(shape, table, *this));
    if (header != header_) {
      for (Plan& stale : plans_) stale.shape_id = 0;
      header_ = std::move(header);
    }
    plan.shape_id = shape.id;
    plan.fields.assign(header_->names.size(), Shape::absent);
    for (std::size_t field = 0; field < shape.names.size(); ++field) {
      plan.fields[header_->column_of.at(std::string(shape.names[field]))] = field;
    }
    return {};
  }

  RowMaker rows_;
  std::shared_ptr<SharedHeader> shared_ = std::make_shared<SharedHeader>();
  HeaderPtr header_;
  std::array<Plan, 64> plans_;
  JsonWriter json_;
};
PENSTOCK_OUTPUT_FORMAT("csv", CsvOutput);

}  // namespace
}  // namespace penstock::csv
