#include "formats/debezium/table_plan.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/debezium/envelope.hpp"

namespace penstock::debezium {
namespace {

/// Characters that Kafka does not allow become `_`.
std::string topic_name(const TableSchema& table, const Options& options) {
  constexpr std::size_t max_length = 249;
  std::string name = options.topic_prefix;
  for (const std::string& part : table.qualified_name) {
    name += '.';
    for (const char byte : part) {
      if (starts_character(byte)) name += is_ascii_word(byte) || byte == '.' || byte == '-' ? byte : '_';
    }
  }
  return name.substr(0, max_length);
}

Error in_field(const Error& error, std::string_view name) { return error.within("field /" + printable(name)); }

}  // namespace

Result<std::unique_ptr<TablePlan>> TablePlan::make(const TableSchema& table, const Options& options) {
  auto plan = std::make_unique<TablePlan>();
  plan->table_ = table;
  plan->topic_ = topic_name(table, options);

  ConnectSchema row{ConnectType::structure, plan->topic_ + ".Value"};
  for (const Column& column : table.columns) {
    Result<ColumnMapping> mapping = ColumnMapping::make(column, options, plan->constants_);
    if (!mapping.ok()) return in_field(mapping.error(), column.name);
    row.members.push_back(plan->columns_.emplace_back(std::move(*mapping)).schema());
  }
  ConnectSchema key{ConnectType::structure, plan->topic_ + ".Key"};
  for (const std::size_t index : table.key) key.members.push_back(row.members[index]);

  plan->keys_ = PENSTOCK_TRY(PartWriter::make(std::move(key), options));
  plan->envelopes_ = PENSTOCK_TRY(PartWriter::make(envelope_schema(plan->topic_, row), options));
  return plan;
}

Result<Value> TablePlan::row_of(Value row, Image image, ValuePool& values) {
  if (row.is_null_or_missing()) return Value();
  if (!row.is(Type::map)) return record_error("the debezium format needs rows, not raw data", "decode it first");
  Layout& layout = image == Image::before ? before_ : after_;
  const std::span<const std::size_t> places = layout.places.in(row.shape(), table_);
  if (const auto stray = layout.places.stray()) {
    return in_field(record_error("it is no column of the table", "declare it, or remove it"), *stray);
  }
  layout.data.resize(columns_.size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const std::size_t place = places[index];
    const Value value = place == Shape::absent ? Value::missing() : row.items()[place];
    const Result<Value> datum = columns_[index].datum_of(value, image, values);
    if (!datum.ok()) [[unlikely]] {
      return in_field(datum.error(), table_.columns[index].name);
    }
    layout.data[index] = *datum;
  }
  return Value::of_list(layout.data);
}

Value TablePlan::key_of(Value row, ValuePool& values) const {
  if (table_.key.empty() || row.is(Type::null)) return {};
  const std::span key(values.arena().allocate<Value>(table_.key.size()), table_.key.size());
  std::ranges::transform(table_.key, key.begin(), [&](std::size_t index) { return row.items()[index]; });
  return Value::of_list(key);
}

}  // namespace penstock::debezium
