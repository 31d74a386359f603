#include "formats/debezium/event_metadata.hpp"

#include "core/number.hpp"
#include "core/record.hpp"
#include "core/record_extensions.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"
#include "expr/operators.hpp"

namespace penstock::debezium {
namespace {

/// Each nested member repeats the names above it.
constexpr std::size_t max_name_bytes = 1024;

Result<Value> as_nanos(Value millis, ValuePool& values) {
  if (millis.is(Type::null)) return millis;
  std::int64_t nanos = 0;
  if (!expr::is_number(millis) ||
      __builtin_mul_overflow(PENSTOCK_TRY(expr::to_integer(millis, values)), 1'000'000, &nanos))
    return record_error("the event's ts_ms is not a time in milliseconds");
  return Value::of_integer(nanos);
}

void note_shape(std::string& layout, Value map) {
  layout.append(1, '{').append(reinterpret_cast<const char*>(&map.shape().id), sizeof map.shape().id);
}

}  // namespace

Result<Value> EventMetadata::merged(Value outer, Value event, ValuePool& values) {
  if (std::exchange(generation_, values.generation()) != values.generation()) plans_.clear();
  PENSTOCK_TRY(gather(outer, event, nullptr, values));
  Plan& plan = plans_[layout_];
  if (plan.shape == nullptr) {
    std::string name;
    PENSTOCK_TRY(gather(outer, event, &name, values));
    plan = make_plan(values);
  }
  const auto [metadata, slots] = values.new_map(*plan.shape);
  for (std::size_t index = 0; index < texts_.size(); ++index) slots[plan.places[index]] = texts_[index];
  return metadata;
}

EventMetadata::Plan EventMetadata::make_plan(ValuePool& values) const {
  Plan plan;
  std::vector<std::string_view> distinct;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const std::string_view name : names_) {
    const auto [place, is_new] = places.try_emplace(name, distinct.size());
    if (is_new) distinct.push_back(name);
    plan.places.push_back(place->second);
  }
  plan.shape = *values.shape(distinct);
  return plan;
}

Status EventMetadata::gather(Value outer, Value event, std::string* name, ValuePool& values) {
  texts_.clear();
  names_.clear();
  layout_.clear();
  PENSTOCK_TRY(gather_value(outer, name, values));
  note_shape(layout_, event);
  Value source;
  for (std::size_t index = 0; index < event.items().size(); ++index) {
    const std::string_view key = event.shape().names[index];
    const Value member = event.items()[index];
    if (key == "source") {
      source = member;
    } else if (key == "ts_ms") {
      PENSTOCK_TRY(gather_member(metadata_key::read_at, PENSTOCK_TRY(as_nanos(member, values)), name, values));
    } else if (key != "before" && key != "after" && key != "op") {
      if (name != nullptr) *name = "debezium";
      PENSTOCK_TRY(gather_member(key, member, name, values));
      if (name != nullptr) name->clear();
    }
  }
  return gather_value(source, name, values);
}

Status EventMetadata::gather_member(std::string_view key, Value value, std::string* name, ValuePool& values) {
  if (name == nullptr) return gather_value(value, name, values);
  const std::size_t outer_size = name->size();
  name->append(outer_size == 0 ? "" : ".").append(key);
  if (name->size() > max_name_bytes)
    return record_error("a member of the event has a name of over " + describe_bytes(max_name_bytes));
  // The `opencdc` format would pass it on, and its reader would take the delete for a truncate.
  if (*name == opencdc::truncate_key && !value.is(Type::null))
    return record_error("the event sets the reserved metadata " + *name, "a truncate is an event with `op: t`");
  Status status = gather_value(value, name, values);
  name->resize(outer_size);
  return status;
}

Status EventMetadata::gather_value(Value value, std::string* name, ValuePool& values) {
  if (value.is(Type::map)) {
    note_shape(layout_, value);
    for (std::size_t index = 0; index < value.items().size(); ++index)
      PENSTOCK_TRY(gather_member(value.shape().names[index], value.items()[index], name, values));
    return {};
  }
  layout_ += value.is(Type::null) ? '0' : '1';
  if (value.is(Type::null)) return {};
  if (name != nullptr) names_.push_back(values.arena().copy(*name));
  if (!value.is(Type::text)) {
    Buffer& json = values.scratch();
    PENSTOCK_TRY(json_.write(value, json));
    value = values.copy_text(json.view());
  }
  texts_.push_back(value);
  return {};
}

}  // namespace penstock::debezium
