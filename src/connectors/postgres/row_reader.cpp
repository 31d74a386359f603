#include "connectors/postgres/row_reader.hpp"

#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

Result<std::string> only_item(const std::string& array, char delimiter) {
  ValuePool values;
  const ColumnType texts{
      .declared = {DeclaredType::Kind::list}, .element = {DeclaredType::Kind::varchar}, .delimiter = delimiter};
  return std::string(PENSTOCK_TRY(ValueReader::make(texts, values)).read(array, values).items().front().chars());
}

/// The key is best left as it is, since a message's key would be encoded differently, and go to another partition.
SchemaPtr with_nulls_allowed(TableSchema schema, bool in_key) {
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    if (in_key || std::ranges::count(schema.key, place) == 0) schema.columns[place].nullable = true;
  }
  return std::make_shared<const TableSchema>(std::move(schema));
}

/// Undoes the escapes of the field that starts at `first` and has its first one at `at`. Gives the new end of the
/// field's text, and moves `at` to its old end.
char* unescape(char*& at, const char* line_end) {
  static constexpr std::string_view letters = "bfnrtv";
  static constexpr std::string_view controls = "\b\f\n\r\t\v";
  char* to = at;
  for (; at != line_end && *at != '\t'; ++at) {
    if (*at != '\\' || at + 1 == line_end) {
      *to++ = *at;
      continue;
    }
    const std::size_t letter = letters.find(*++at);
    *to++ = letter == std::string_view::npos ? *at : controls[letter];
  }
  return to;
}

}  // namespace

Result<TableLayout> TableLayout::make(const sql::TableName& name, std::span<const SourceColumn> columns,
                                      std::span<const std::string> key, TypeCatalog& types, Connection& connection) {
  TableLayout layout{.database = connection.database()};
  TableSchema schema{{name.schema, name.name}};
  layout.types.reserve(columns.size());
  schema.columns.reserve(columns.size());
  for (const SourceColumn& column : columns) {
    const ColumnType& type =
        layout.types.emplace_back(PENSTOCK_TRY(types.find(connection, column.type, column.modifier)));
    Lineage lineage{.copy_of = column.name};
    if (column.in_older_rows)
      lineage.in_older_rows =
          PENSTOCK_TRY(only_item(*column.in_older_rows, type.unbounded_name.starts_with("box") ? ';' : ','));
    schema.columns.push_back(
        {column.name, type.portable(), !column.is_not_null, column.default_value, std::move(lineage)});
  }
  for (const std::string& part : key)
    schema.key.push_back(
        static_cast<std::size_t>(std::ranges::find(columns, part, &SourceColumn::name) - columns.begin()));
  if (std::ranges::count(schema.key, columns.size()) > 0) schema.key.clear();

  layout.schema = std::make_shared<const TableSchema>(std::move(schema));
  return layout;
}

std::string TableLayout::select_list() const {
  return list_of(schema->columns, [](const Column& column) { return identifier(column.name); });
}

Status RowReader::start_batch(ValuePool& values) {
  const TableSchema& schema = *values.pin(layout_.schema);
  std::vector<std::string_view> names;
  columns_.clear();
  required_.clear();
  for (std::size_t index = 0; index < schema.columns.size(); ++index) {
    names.push_back(schema.columns[index].name);
    columns_.push_back(PENSTOCK_TRY(ValueReader::make(layout_.types[index], values)));
    if (!schema.columns[index].nullable) required_.push_back(index);
  }
  shape_ = PENSTOCK_TRY(values.shape(names));
  names.clear();
  for (const std::size_t index : schema.key) names.push_back(schema.columns[index].name);
  key_shape_ = PENSTOCK_TRY(values.shape(names));
  database_name_ = values.copy_text(layout_.database);
  generation_ = values.generation();
  return {};
}

Result<Value> RowReader::read_copied(std::span<char> line, ValuePool& values) const {
  const auto [row, slots] = new_row(values);
  const std::string_view text(line.data(), line.size());
  std::size_t start = 0;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (start > text.size()) return fatal_error("the server sent a row with too few columns");
    const std::size_t stop = bytes::find_any<'\t', '\\'>(text, start);
    char* next = line.data() + stop;
    if (stop == text.size() || *next == '\t') [[likely]] {
      slots[index] = columns_[index].read({line.data() + start, next}, values);
    } else if (text.substr(stop + 1).starts_with('N')) {
      slots[index] = columns_[index].null();
      next += 2;
    } else {
      const char* const end = unescape(next, line.data() + line.size());
      slots[index] = columns_[index].read({line.data() + start, end}, values);
    }
    start = static_cast<std::size_t>(next - line.data()) + 1;
  }
  return row;
}

Value RowReader::key_of(Value row, ValuePool& values) const {
  const std::vector<std::size_t>& places = layout_.schema->key;
  if (places.empty()) return {};
  const auto [key, slots] = values.new_map(*key_shape_);
  std::ranges::transform(places, slots.begin(), [&](std::size_t place) { return row.items()[place]; });
  return key;
}

void RowReader::finish(Record& record, std::size_t size, Batch& batch) {
  const auto is_null = [&](std::size_t index) { return record.image().items()[index].is(Type::null); };
  record.table = layout_.schema.get();
  if (std::ranges::any_of(required_, is_null)) [[unlikely]] {
    const bool lacks_key = std::ranges::any_of(layout_.schema->key, is_null);
    SchemaPtr& relaxed = lacks_key ? nullable_key_schema_ : nullable_schema_;
    if (!relaxed) relaxed = with_nulls_allowed(*layout_.schema, /*in_key=*/lacks_key);
    record.table = batch.values.pin(relaxed);
  }
  if (size > limits().record_bytes) [[unlikely]] {
    batch.unreadable.push_back({record.origin, record_error("the row is over " + describe_bytes(limits().record_bytes),
                                                            "raise limits.record-bytes")});
  }
}

Status add_table_marker(Marker kind, const TableLayout& layout, Offset offset, std::string_view connector,
                        Batch& batch) {
  RowReader reader(layout);
  PENSTOCK_TRY(reader.use(batch.values));
  Record& marker = batch.add(offset);
  marker.marker = kind;
  marker.table = layout.schema.get();
  marker.metadata = table_metadata(reader, connector, batch.values);
  return {};
}

Value table_metadata(const RowReader& reader, std::string_view connector, ValuePool& values) {
  return values.map(
      {{metadata_key::source_connector, values.copy_text(connector)},
       {metadata_key::collection, reader.table_name()},
       {metadata_key::read_at, Value::of_text(values.digits(static_cast<std::uint64_t>(unix_nanos_now())))},
       {metadata_key::database_schema, reader.schema_name()},
       {database_key, reader.database_name()}});
}

}  // namespace penstock::postgres
