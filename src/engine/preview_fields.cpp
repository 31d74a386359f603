#include "engine/preview_fields.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "core/field_attributes.hpp"
#include "core/field_path.hpp"
#include "core/json_writer.hpp"
#include "expr/coercion.hpp"

namespace penstock {
namespace {

/// In the order of RecordPart.
constexpr std::array part_members{&Record::key,      &Record::before,  &Record::after,
                                  &Record::metadata, &Record::headers, &Record::position};

struct FlatField {
  std::string path;
  Value value;
};

void flatten(Value value, const std::string& path, std::vector<FlatField>& fields) {
  fields.push_back({path, value});
  for (std::size_t index = 0; is_container(value) && index < value.items().size(); ++index) {
    std::string member = path;
    if (value.is(Type::map)) {
      append_path_step(member, value.shape().names[index]);
    } else {
      member += "[" + std::to_string(index) + "]";
    }
    flatten(value.items()[index], member, fields);
  }
}

std::vector<FlatField> fields_of(Value part) {
  std::vector<FlatField> fields;
  if (!part.is(Type::null)) flatten(part, "", fields);
  return fields;
}

Change change_between(Value old, Value now, const ValuePool& values) {
  if (old.is(Type::missing)) return Change::added;
  if (now.is(Type::missing)) return Change::removed;
  if (is_container(now) && old.is(now.type())) return Change::none;
  return identical(old, now) && type_of(old, values) == type_of(now, values) ? Change::none : Change::changed;
}

/// Calls `pair` with each item of `now` and its namesake in `old`, and then with those left in `old`. Null is none.
template <class Item>
void pair_by_name(const std::vector<Item>& old, const std::vector<Item>& now, auto Item::* name, auto pair) {
  std::unordered_map<std::string_view, const Item*> unpaired;
  for (const Item& item : old) unpaired.emplace(item.*name, &item);
  const Item* const none = nullptr;
  for (const Item& item : now) {
    const auto namesake = unpaired.extract(item.*name);
    pair(item.*name, namesake ? namesake.mapped() : none, &item);
  }
  for (const Item& item : old) {
    if (unpaired.contains(item.*name)) pair(item.*name, &item, none);
  }
}

std::vector<AttributeChange> compare_attributes(Value old, Value now, ValuePool& values) {
  std::vector<AttributeChange> changes;
  const auto text = [](const FieldAttribute* attribute) {
    return attribute == nullptr ? std::nullopt : std::optional(attribute->value);
  };
  pair_by_name(field_attributes(old, values), field_attributes(now, values), &FieldAttribute::name,
               [&](std::string_view name, const FieldAttribute* was, const FieldAttribute* is) {
                 changes.push_back({name, text(was), text(is)});
               });
  return changes;
}

}  // namespace

std::string_view name_of(Change change) {
  static constexpr auto names = std::to_array<std::string_view>({"none", "added", "changed", "removed"});
  return names[static_cast<std::size_t>(change)];
}

std::string_view name_of(RecordPart part) {
  static constexpr auto names =
      std::to_array<std::string_view>({"key", "before", "after", "metadata", "headers", "position"});
  return names[static_cast<std::size_t>(part)];
}

Change AttributeChange::change() const {
  if (!old) return Change::added;
  if (!now) return Change::removed;
  return old == now ? Change::none : Change::changed;
}

std::vector<FieldChange> compare_records(const Record& input, const Record& output, ValuePool& values) {
  std::vector<FieldChange> changes;
  for (std::size_t part = 0; part < part_members.size(); ++part) {
    pair_by_name(fields_of(input.*part_members[part]), fields_of(output.*part_members[part]), &FlatField::path,
                 [&](const std::string& path, const FlatField* was, const FlatField* is) {
                   const Value old = was == nullptr ? Value::missing() : was->value;
                   const Value now = is == nullptr ? Value::missing() : is->value;
                   changes.push_back({static_cast<RecordPart>(part), path, change_between(old, now, values), old, now,
                                      compare_attributes(old, now, values)});
                 });
  }
  return changes;
}

std::string_view operation_label(const Record& record) {
  switch (record.marker) {
    case Marker::commit: return "commit";
    case Marker::truncate: return "truncate";
    case Marker::snapshot_end: return "end of snapshot";
    case Marker::schema: return "schema";
    default: return name_of(record.operation);
  }
}

std::string type_label(Value value, const ValuePool& values) {
  const std::string declared = sql_name(values.annotation_of(value).type);
  return declared.empty() ? std::string(name_of(value.type())) : declared;
}

std::string plain_text(Value value, const ValuePool& values) {
  if (value.is_text_or_bytes() || value.is(Type::decimal)) return std::string(value.chars());
  if (value.is_null_or_missing() || value.is(Type::unknown)) return std::string(name_of(value.type()));
  if (value.is(Type::floating)) {
    Buffer text;
    expr::append_java_float(text, value.floating(), type_of(value, values).kind == DeclaredType::Kind::real);
    return std::string(text.view());
  }
  const std::string json = to_json(value);
  return json.starts_with('"') ? json.substr(1, json.size() - 2) : json;
}

}  // namespace penstock
