#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/catalog.hpp"
#include "connectors/postgres/value_reader.hpp"
#include "core/batch.hpp"

namespace penstock::postgres {

inline constexpr std::string_view database_key = "postgres.database";

/// A table's columns at one time. Immutable.
struct TableLayout {
  SchemaPtr schema;
  std::vector<ColumnType> types;
  std::string database;

  /// A key that the columns do not cover is left out.
  static Result<TableLayout> make(const sql::TableName& name, std::span<const SourceColumn> columns,
                                  std::span<const std::string> key, TypeCatalog& types, Connection& connection);

  /// The columns, for a query.
  [[nodiscard]] std::string select_list() const;
};

/// Builds the rows and keys of one layout, the same for the snapshot and the stream. For one thread.
class RowReader {
 public:
  explicit RowReader(TableLayout layout) : layout_(std::move(layout)) {}

  /// Must come before the functions below, for each batch.
  Status use(ValuePool& values) { return generation_ == values.generation() ? Status() : start_batch(values); }

  [[nodiscard]] ValuePool::NewMap new_row(ValuePool& values) const { return values.new_map(*shape_); }
  [[nodiscard]] const ValueReader& column(std::size_t index) const { return columns_[index]; }
  /// Reads a line of COPY's text format, without its newline. Escapes are undone in place.
  Result<Value> read_copied(std::span<char> line, ValuePool& values) const;
  /// Null if the table has none.
  Value key_of(Value row, ValuePool& values) const;
  /// Sets the record's `table`, and refuses a record that is too large. Call it once the images are set.
  void finish(Record& record, std::size_t size, Batch& batch);

  [[nodiscard]] const TableLayout& layout() const { return layout_; }
  [[nodiscard]] Value database_name() const { return database_name_; }
  [[nodiscard]] Value schema_name() const { return Value::of_text(layout_.schema->qualified_name.front()); }
  [[nodiscard]] Value table_name() const { return Value::of_text(layout_.schema->qualified_name.back()); }

 private:
  Status start_batch(ValuePool& values);

  TableLayout layout_;
  // For a row that is older than one of the table's NOT NULL constraints, and for one that is older than its key too.
  SchemaPtr nullable_schema_;
  SchemaPtr nullable_key_schema_;
  std::uint64_t generation_ = 0;
  const Shape* shape_ = nullptr;
  const Shape* key_shape_ = nullptr;
  Value database_name_;
  std::vector<ValueReader> columns_;
  std::vector<std::size_t> required_;
};

/// Adds a marker that names the table.
Status add_table_marker(Marker kind, const TableLayout& layout, Offset offset, std::string_view connector,
                        Batch& batch);
/// What every record of a table has in its metadata. A change has more.
Value table_metadata(const RowReader& reader, std::string_view connector, ValuePool& values);

}  // namespace penstock::postgres
