#include <algorithm>
#include <cmath>

#include "core/decimal.hpp"
#include "core/json_writer.hpp"
#include "core/number.hpp"
#include "formats/opencdc/native_types.hpp"
#include "formats/opencdc/types.hpp"
#include "formats/typed/typed_text.hpp"

namespace penstock::opencdc {
namespace {

/// The depth given to the key, so that none of its members counts as a column that the metadata can list as unknown.
constexpr std::size_t below_columns = 2;

bool is_beyond_json(Value value, std::size_t depth) {
  return (value.is(Type::floating) && !std::isfinite(value.floating())) ||
         (value.is(Type::decimal) && !decimal::is_finite(value.chars())) || (value.is(Type::unknown) && depth != 1);
}

/// NaN and the infinities as text, and as null an unknown value that is no column.
Value within_json(Value value, std::size_t depth, ValuePool& values) {
  if (value.is(Type::map) || value.is(Type::list)) {
    const std::span items = values.arena().copy(value.items());
    for (Value& item : items) item = within_json(item, depth + (value.is(Type::map) ? 1 : below_columns), values);
    return value.is(Type::map) ? values.map(value.shape(), items) : Value::of_list(items);
  }
  if (!is_beyond_json(value, depth)) return value;
  if (value.is(Type::unknown)) return {};
  if (value.is(Type::decimal)) return Value::of_text(value.chars());
  return Value::of_text(name_of_non_finite(value.floating()));
}

/// A database's own name for a type stands in the table and not on the value, so a row comes with the former, and a
/// field of it with its column.
void describe(Value value, const ValuePool& values, Buffer& out, const TableSchema* table = nullptr,
              const Column* column = nullptr);

void describe_members(Value map, const ValuePool& values, Buffer& out, const TableSchema* table) {
  out.append('{');
  for (std::size_t index = 0; index < map.items().size(); ++index) {
    if (index > 0) out.append(',');
    const std::string_view name = map.shape().names[index];
    append_json_string(out, name);
    out.append(':');
    const Column* column = nullptr;
    if (table != nullptr) {
      const bool is_in_place = index < table->columns.size() && table->columns[index].name == name;
      column = is_in_place ? &table->columns[index] : table->find(name);
    }
    describe(map.items()[index], values, out, nullptr, column);
  }
  out.append('}');
}

/// Items that are all alike are described once.
void describe_items(Value list, const ValuePool& values, Buffer& out) {
  const std::size_t start = out.size();
  std::size_t first_size = 0;
  bool all_alike = true;
  for (const Value item : list.items()) {
    const std::size_t item_start = out.size();
    out.append(',');
    describe(item, values, out);
    if (item_start == start) first_size = out.size() - start;
    all_alike =
        all_alike && (item_start == start || out.view().substr(item_start) == out.view().substr(start, first_size));
  }
  if (all_alike) out.truncate(start + first_size);
}

void describe(Value value, const ValuePool& values, Buffer& out, const TableSchema* table, const Column* column) {
  if (value.is(Type::map) && value.annotation() == AnnotationId::none)
    return describe_members(value, values, out, table);
  const auto& [declared, attributes] = values.annotation_of(value);
  const std::string_view zone = value.is(Type::zoned_timestamp) ? value.zoned_timestamp().zone : "";
  const bool is_long = value.is(Type::map) || value.is(Type::list) || !attributes.empty() || !zone.empty();
  out.append(is_long ? "[\"" : "\"");
  out.append(type_letters[static_cast<std::size_t>(value.type())]);
  if (declared != DeclaredType{}) {
    out.append(':');
    typed::append_declared(out, declared);
    const DeclaredType& own = column != nullptr && column->type.kind == declared.kind ? column->type : declared;
    if (!own.native.empty() && portable_native_name(own.native)) {
      out.append(native_separator);
      out.append(own.native);
    }
  }
  out.append('"');
  if (!is_long) return;

  out.append(",{");
  for (const FieldAttribute& attribute : attributes) {
    if (&attribute != attributes.data()) out.append(',');
    append_json_string(out, attribute.name);
    out.append(':');
    append_json_string(out, attribute.value);
  }
  out.append('}');
  if (value.is(Type::list)) describe_items(value, values, out);
  if (value.is(Type::map) || !zone.empty()) {
    out.append(',');
    zone.empty() ? describe_members(value, values, out, table) : append_json_string(out, zone);
  }
  out.append(']');
}

void append_bits(Buffer& out, std::integral auto number) {
  out.append({reinterpret_cast<const char*>(&number), sizeof number});
}

}  // namespace

Record TypeDescriber::described(const Record& record, ValuePool& values) {
  survey(record);
  return with_description(record, values);
}

Record TypeDescriber::described_if_needed(const Record& record, ValuePool& values) {
  survey(record);
  return loses_types_ ? with_description(record, values) : record;
}

void TypeDescriber::survey(const Record& record) {
  signature_.clear_and_trim();
  append_bits(signature_, reinterpret_cast<std::uintptr_t>(record.table));
  loses_types_ = has_values_beyond_json_ = false;
  for (const Value* root : {&record.key, &record.before, &record.after}) {
    const bool lost_before = loses_types_;
    survey(*root, root == &record.key ? below_columns : 0);
    if (root->is(Type::bytes) && root->annotation() == AnnotationId::none) loses_types_ = lost_before;
    if (!can_be_root(root->type())) loses_types_ = true;
  }
}

void TypeDescriber::survey(Value value, std::size_t depth) {
  append_bits(signature_,
              static_cast<std::uint32_t>(value.annotation()) << 8 | static_cast<std::uint32_t>(value.type()));
  if (value.annotation() != AnnotationId::none) loses_types_ = true;
  if (is_beyond_json(value, depth)) loses_types_ = has_values_beyond_json_ = true;
  switch (value.type()) {
    case Type::map:
      append_bits(signature_, value.shape().id);
      for (const Value item : value.items()) survey(item, depth + 1);
      break;
    case Type::list:
      append_bits(signature_, value.items().size());
      for (const Value item : value.items()) survey(item, depth + below_columns);
      break;
    case Type::decimal: loses_types_ = loses_types_ || parse_number<std::int64_t>(value.chars()); break;
    case Type::zoned_timestamp:
      append_bits(signature_, value.zoned_timestamp().zone.size());
      signature_.append(value.zoned_timestamp().zone);
      loses_types_ = true;
      break;
    case Type::null:
    case Type::missing:
    case Type::unknown:
    case Type::boolean:
    case Type::integer:
    case Type::text: break;
    default: loses_types_ = true;
  }
}

Record TypeDescriber::with_description(Record record, ValuePool& values) {
  if (record.is_marker()) return record;
  if (std::exchange(generation_, values.generation()) != values.generation()) descriptions_.clear();
  auto known = descriptions_.find(signature_.view());
  if (known == descriptions_.end()) {
    Buffer& text = values.scratch();
    text.append('[');
    append_integer(text, types_version);
    for (const Value root : {record.key, record.before, record.after}) {
      text.append(',');
      describe(root, values, text, record.table);
    }
    text.append(']');
    known = descriptions_.emplace(values.arena().copy(signature_.view()), values.arena().copy(text.view())).first;
  }

  if (!record.metadata.is(Type::map)) record.metadata = values.map({});
  Value entry = Value::of_text(known->second);
  if (const Value earlier = entry_.get(record.metadata); earlier.is(Type::text)) [[unlikely]] {
    entry = values.copy_text(std::string(entry.chars()) + '\n' + std::string(earlier.chars()));
  }
  record.metadata = entry_.set(record.metadata, entry, values);
  for (Value* root : {&record.key, &record.before, &record.after}) {
    const bool needs_box = !can_be_root(root->type());
    if (has_values_beyond_json_) *root = within_json(*root, root == &record.key ? below_columns : 0, values);
    if (needs_box) *root = values.map({{boxed_name, *root}});
  }
  return record;
}

}  // namespace penstock::opencdc
