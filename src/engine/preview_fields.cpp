#include "engine/preview_fields.hpp"

#include <algorithm>
#include <array>

#include "core/field_attributes.hpp"
#include "core/field_path.hpp"
#include "core/json_writer.hpp"
#include "expr/coercion.hpp"

namespace penstock {
namespace {

/// In the order of RecordPart.
constexpr std::array part_members{&Record::key,      &Record::before,  &Record::after,
                                  &Record::metadata, &Record::headers, &Record::position};

Change change_between(Value old, Value now, const ValuePool& values) {
  if (old.is(Type::missing)) return Change::added;
  if (now.is(Type::missing)) return Change::removed;
  if (is_container(now) && old.is(now.type())) return Change::none;
  return identical(old, now) && type_of(old, values) == type_of(now, values) ? Change::none : Change::changed;
}

std::vector<AttributeChange> compare_attributes(Value old, Value now, ValuePool& values) {
  std::vector<AttributeChange> changes;
  for (const FieldAttribute& each : field_attributes(now, values)) changes.push_back({each.name, {}, each.value});
  for (const FieldAttribute& each : field_attributes(old, values)) {
    const auto namesake = std::ranges::find(changes, each.name, &AttributeChange::name);
    (namesake != changes.end() ? *namesake : changes.emplace_back(AttributeChange{each.name})).old = each.value;
  }
  return changes;
}

/// What `other` has at the path of that member of `container`, or missing.
Value counterpart(Value container, std::size_t member, Value other) {
  if (!other.is(container.type())) return Value::missing();
  const bool goes_by_name = container.is(Type::map) && &container.shape() != &other.shape();
  const std::size_t index = goes_by_name ? other.shape().index_of(container.shape().names[member]) : member;
  return index < other.items().size() ? other.items()[index] : Value::missing();
}

class FieldComparison {
 public:
  explicit FieldComparison(ValuePool& values) : values_(values) {}

  void add_part(RecordPart part, Value old, Value now) {
    part_ = part;
    if (old.is(Type::null)) old = Value::missing();
    if (now.is(Type::null)) now = Value::missing();
    add_present(old, now);
    add_removed(old, now);
  }

  std::vector<FieldChange> take() && { return std::move(changes_); }

 private:
  void add_present(Value old, Value now) {
    if (now.is(Type::missing)) return;
    add(old, now);
    for_each_member(now, old, [this](Value member, Value was) { add_present(was, member); });
  }

  void add_removed(Value old, Value now) {
    if (old.is(Type::missing)) return;
    if (now.is(Type::missing)) add(old, now);
    if (is_container(old) && now.is(old.type()) && old.items().data() == now.items().data() &&
        old.items().size() == now.items().size())
      return;
    for_each_member(old, now, [this](Value member, Value is) { add_removed(member, is); });
  }

  /// Calls `visit` with each member and its counterpart in `other`, while `path_` is theirs.
  void for_each_member(Value container, Value other, const auto& visit) {
    if (!has_members(container)) return;
    const std::size_t own_size = path_.size();
    for (std::size_t index = 0; index < container.items().size(); ++index) {
      if (container.is(Type::map)) {
        append_path_step(path_, container.shape().names[index]);
      } else {
        path_.append("[").append(std::to_string(index)).append("]");
      }
      visit(container.items()[index], counterpart(container, index, other));
      path_.resize(own_size);
    }
  }

  void add(Value old, Value now) {
    changes_.push_back(
        {part_, path_, change_between(old, now, values_), old, now, compare_attributes(old, now, values_)});
  }

  ValuePool& values_;
  RecordPart part_ = RecordPart::key;
  std::string path_;
  std::vector<FieldChange> changes_;
};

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
  FieldComparison comparison(values);
  for (std::size_t part = 0; part < part_members.size(); ++part)
    comparison.add_part(static_cast<RecordPart>(part), input.*part_members[part], output.*part_members[part]);
  return std::move(comparison).take();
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
  std::string declared = sql_name(values.annotation_of(value).type);
  if (declared.empty()) return std::string(name_of(value.type()));
  return declared;
}

std::string plain_text(Value value, const ValuePool& values) {
  if (value.is_text_or_bytes() || value.is(Type::decimal)) return std::string(value.chars());
  if (value.is_null_or_missing() || value.is(Type::unknown)) return std::string(name_of(value.type()));
  if (value.is(Type::integer)) return std::to_string(value.integer());
  if (value.is(Type::boolean)) return value.boolean() ? "true" : "false";
  if (value.is(Type::floating)) {
    Buffer text;
    expr::append_java_float(text, value.floating(), type_of(value, values).kind == DeclaredType::Kind::real);
    return std::string(text.view());
  }
  const std::string json = to_json(value);
  return json.starts_with('"') ? json.substr(1, json.size() - 2) : json;
}

}  // namespace penstock
