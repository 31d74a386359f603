#include "formats/avro/datum_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/field_attributes.hpp"
#include "core/text.hpp"
#include "formats/avro/columns.hpp"
#include "formats/avro/json_encoding.hpp"
#include "formats/avro/scalar_writer.hpp"
#include "formats/avro/wire.hpp"

namespace penstock::avro {
namespace {

bool is_nested(const Node& type) { return type.kind == Kind::record || type.kind >= Kind::array; }

}  // namespace

[[gnu::always_inline]] inline bool DatumWriter::write_value(const Node& type, Value value, Buffer& out) {
  if (type.kind == Kind::string && type.logical == Logical::none && value.is(Type::text)) {
    append_sized(out, value.chars());
    return true;
  }
  if (type.kind == Kind::int64 && type.logical == Logical::none && value.is(Type::integer)) {
    append_long(out, value.integer());
    return true;
  }
  if (is_nested(type)) return write_nested(type, value, out);
  const Misfit misfit = write_scalar(type, value, values_->arena(), out);
  return misfit == Misfit::none || fail(explain(misfit, type, value));
}

Status DatumWriter::write(Value value, ValuePool& values, Buffer& out) {
  values_ = &values;
  if (write_value(schema_->root(), value, out)) return {};
  return error_path_.empty() ? error_ : error_.within("field " + printable(error_path_));
}

bool DatumWriter::write_nested(const Node& type, Value value, Buffer& out) {
  if (type.kind == Kind::choice) return write_union(type, value, out);
  if (!value.is(type.kind == Kind::array ? Type::list : Type::map)) return fail(explain(Misfit::type, type, value));
  return type.kind == Kind::record ? write_record(type, value, out) : write_items(type, value, out);
}

inline DatumWriter::Plan DatumWriter::plan_for(const Node& record, const Shape& shape) {
  Plan& plan = plans_[record.index];
  if (plan.shape_id != shape.id) [[unlikely]] {
    plan = make_plan(record, shape);
  }
  return plan;
}

DatumWriter::Plan DatumWriter::make_plan(const Node& record, const Shape& shape) {
  auto* const sources = values_->arena().allocate<std::size_t>(record.members.size());
  std::fill_n(sources, record.members.size(), Shape::absent);
  Plan plan{shape.id, sources};
  for (std::size_t index = shape.names.size(); index-- > 0;) {
    const std::string_view name = shape.names[index];
    const bool is_in_place = index < record.members.size() && bytes::equal(record.members[index].column, name);
    const std::optional<std::size_t> position = is_in_place ? index : record.position_of(name);
    (position ? sources[*position] : plan.stray) = index;
  }
  return plan;
}

bool DatumWriter::has_fields_of(const Node& record, const Shape& shape) {
  const Plan plan = plan_for(record, shape);
  const std::size_t* source = plan.sources;
  return plan.stray == Shape::absent && std::ranges::all_of(record.members, [&](const Member& member) {
           return *source++ != Shape::absent || member.type->is_nullable() || !member.default_value().is(Type::missing);
         });
}

bool DatumWriter::write_record(const Node& type, Value value, Buffer& out) {
  const Plan plan = plan_for(type, value.shape());
  if (plan.stray != Shape::absent) [[unlikely]] {
    fail(record_error("the schema has no place for it", "add it to avro.schema, or remove the field"));
    return fail_within(fmt::format("/{}", value.shape().names[plan.stray]));
  }
  const std::size_t* source = plan.sources;
  for (const Member& member : type.members) {
    const std::size_t index = *source++;
    if (index == Shape::absent ? !write_absent(member, out) : !write_value(*member.type, value.items()[index], out)) {
      return fail_within(fmt::format("/{}", member.column));
    }
  }
  return true;
}

bool DatumWriter::write_absent(const Member& member, Buffer& out) {
  if (!member.default_value().is(Type::missing)) {
    const Status status = default_to_binary(member, out);
    return status.ok() || fail(status.error());
  }
  if (member.type->is_nullable()) return write_value(*member.type, Value(), out);
  return fail(
      record_error("the record lacks it, and the schema has no default", "set the field, or give it a default"));
}

bool DatumWriter::write_items(const Node& type, Value value, Buffer& out) {
  const std::span<const Value> items = value.items();
  const bool is_map = type.kind == Kind::map;
  if (!items.empty()) append_count(out, items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (is_map) append_sized(out, value.shape().names[index]);
    if (!write_value(*type.item, items[index], out)) {
      return fail_within(is_map ? fmt::format("/{}", value.shape().names[index]) : fmt::format("[{}]", index));
    }
  }
  append_count(out, 0);
  return true;
}

bool DatumWriter::write_union(const Node& type, Value value, Buffer& out) {
  if (value.is(Type::null)) {
    const auto found = std::ranges::find(type.branches, Kind::null, &Node::kind);
    append_long(out, found - type.branches.begin());
    return found != type.branches.end() || fail(explain(Misfit::type, type, value));
  }
  const Node& only = type.without_null();
  if (&only == &type) return write_chosen_branch(type, value, out);
  append_count(out, &only == type.branches[0] ? 0 : 1);
  return write_value(only, value, out);
}

/// Takes the branch that the value was read from, else one of its own type, else the first that holds it.
/// A list or map commits to a branch by its top level alone, since trying whole trees could take exponential time.
bool DatumWriter::write_chosen_branch(const Node& type, Value value, Buffer& out) {
  const std::size_t start = out.size();
  const auto takes = [&](const Node& branch, std::size_t index) {
    out.truncate(start);
    append_count(out, index);
    if (!is_nested(branch)) return write_scalar(branch, value, values_->arena(), out) == Misfit::none;
    if (!value.is(branch.kind == Kind::array ? Type::list : Type::map)) return false;
    return branch.kind != Kind::record || has_fields_of(branch, value.shape());
  };
  const auto finish = [&](const Node& branch) { return !is_nested(branch) || write_nested(branch, value, out); };

  const std::optional<std::string_view> label = field_attribute(value, branch_attribute, *values_);
  if (const auto index = label ? type.position_of(*label) : std::nullopt;
      index && takes(*type.branches[*index], *index)) {
    return finish(*type.branches[*index]);
  }
  const DeclaredType::Kind own = type_of(value, *values_).kind;
  for (const bool wants_own_type : {true, false}) {
    for (std::size_t index = 0; index < type.branches.size(); ++index) {
      const Node& branch = *type.branches[index];
      if ((declared_type(branch).kind == own) == wants_own_type && takes(branch, index)) return finish(branch);
    }
  }
  return fail(explain(Misfit::type, type, value));
}

bool DatumWriter::fail(Error error) {
  error_ = std::move(error);
  error_path_.clear();
  return false;
}

bool DatumWriter::fail_within(std::string_view step) {
  error_path_.insert(0, step);
  return false;
}

}  // namespace penstock::avro
