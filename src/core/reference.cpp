#include "core/reference.hpp"

#include <algorithm>
#include <optional>

#include "core/text.hpp"

namespace penstock {

Status require_in_data(const Reference& reference) {
  if (reference.is_in_data()) return {};
  return config_error(quoted(reference.text()) + " is not in the record's data",
                      "start with .Key, .Payload.Before or .Payload.After");
}

Value Record::* Reference::part() const {
  switch (root_) {
    case Root::metadata: return &Record::metadata;
    case Root::key: return &Record::key;
    case Root::before: return &Record::before;
    default: return &Record::after;
  }
}

Error Reference::not_structured(Value found) const {
  return record_error(text_ + " leads through " + std::string(name_of(found.type())) + ", which has no fields",
                      found.is_text_or_bytes() ? "if it holds JSON, put a json.decode step first" : "");
}

Error Reference::cannot(std::string_view action) const {
  return record_error("cannot " + std::string(action) + " " + text_);
}

Result<Value> Reference::resolve(const Record& record, ValuePool& values) const {
  switch (root_) {
    case Root::record: return record_as_map(record, values);
    case Root::position: return record.position;
    case Root::operation: return Value::of_text(name_of(record.operation));
    case Root::payload: return values.map({{"before", record.before}, {"after", record.after}});
    default: break;
  }
  Value value = record.*part();
  for (const Field& field : path_) {
    if (value.is_null_or_missing()) return Value::missing();
    if (value.is(Type::unknown)) return value;
    if (!value.is(Type::map)) return not_structured(value);
    value = field.get(value);
  }
  return value;
}

template <class Edit>
Result<Value> Reference::edited(Value container, std::span<const Field> path, bool create, ValuePool& values,
                                Edit edit) const {
  if (container.is_null_or_missing()) {
    if (!create) return container;
    container = values.map({});
  }
  if (!container.is(Type::map)) return not_structured(container);
  const Field& field = path.front();
  if (path.size() == 1) return edit(container, field);
  const Value child = PENSTOCK_TRY(edited(field.get(container), path.subspan(1), create, values, edit));
  return child.is_null_or_missing() ? container : field.set(container, child, values);
}

Status Reference::set(Record& record, Value value, ValuePool& values) const {
  if (value.is(Type::missing)) value = Value();
  if (path_.empty()) return set_root(record, value, values);
  const bool erases = root_ == Root::metadata && value.is(Type::null);
  if (root_ == Root::metadata && !erases && !value.is(Type::text)) {
    return cannot("store " + std::string(name_of(value.type())) + " as the text of");
  }
  record.*part() = PENSTOCK_TRY(edited(record.*part(), path_, true, values, [&](Value map, const Field& field) {
    return erases ? field.erase(map, values) : field.set(map, value, values);
  }));
  return {};
}

Status Reference::set_root(Record& record, Value value, ValuePool& values) const {
  const auto is_text = [](Value item) { return item.is(Type::text); };
  if (is_in_data() && (value.is_text_or_bytes() || value.is(Type::map) || value.is(Type::null))) {
    record.*part() = value.is(Type::text) ? Value::of_bytes(value.chars()) : value;
    return {};
  }
  if (root_ == Root::metadata &&
      (value.is(Type::null) || (value.is(Type::map) && std::ranges::all_of(value.items(), is_text)))) {
    record.metadata = value.is(Type::null) ? values.map({}) : value;
    return {};
  }
  if (root_ == Root::operation && (value.is(Type::text) || value.is(Type::integer))) {
    const std::string text = value.is(Type::text) ? std::string(value.chars()) : std::to_string(value.integer());
    const std::optional<Operation> operation = parse_operation(text);
    if (!operation) return record_error("invalid operation " + quoted(text), "use create, update, delete or snapshot");
    record.operation = *operation;
    return {};
  }
  return cannot("store " + std::string(name_of(value.type())) + " as");
}

Status Reference::erase(Record& record, ValuePool& values) const {
  if (root_ == Root::payload) {
    record.before = record.after = Value();
    return {};
  }
  if (!is_in_data() && root_ != Root::metadata) return cannot("delete");
  if (path_.empty()) return set_root(record, Value(), values);
  record.*part() = PENSTOCK_TRY(edited(record.*part(), path_, false, values,
                                       [&](Value map, const Field& field) { return field.erase(map, values); }));
  return {};
}

Status Reference::edit_parent(Record& record, ValuePool& values,
                              const std::function<Result<Value>(Value)>& edit) const {
  if (path_.empty()) return cannot("edit what holds");
  record.*part() =
      PENSTOCK_TRY(edited(record.*part(), path_, false, values, [&](Value map, const Field&) { return edit(map); }));
  return {};
}

}  // namespace penstock
