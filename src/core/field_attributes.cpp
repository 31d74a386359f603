#include "core/field_attributes.hpp"

#include <algorithm>
#include <array>

#include "core/number.hpp"

namespace penstock {
namespace {

using Kind = DeclaredType::Kind;

constexpr std::array derived_names{attribute_name::precision, attribute_name::scale, attribute_name::nano_seconds};

bool describes_the_value(std::string_view name) {
  return std::ranges::count(derived_names, name) > 0 || name == "avro.type";
}

std::optional<std::int64_t> derived_attribute(Value value, const DeclaredType& type, std::string_view name) {
  if (type.kind == Kind::decimal && name == attribute_name::precision) return type.precision;
  if (type.kind == Kind::decimal && name == attribute_name::scale) return type.scale;
  if (name != attribute_name::nano_seconds) return std::nullopt;
  const std::int64_t picos = value.is(Type::timestamp) ? value.timestamp().picos
                             : value.is(Type::time)    ? value.time().picos
                                                       : 0;
  const std::int64_t nanos = picos / picos_per_nano % 1'000'000;
  return nanos == 0 ? std::nullopt : std::optional(nanos);
}

/// Reused, so that editing attributes allocates nothing per record.
std::vector<FieldAttribute>& draft_from(std::span<const FieldAttribute> attributes) {
  thread_local std::vector<FieldAttribute> draft;
  draft.assign(attributes.begin(), attributes.end());
  return draft;
}

Result<Value> reannotated(Value value, const Annotation& annotation, ValuePool& values) {
  return value.annotated(PENSTOCK_TRY(values.annotate(annotation)));
}

Kind plainest_kind(Value value) {
  switch (value.type()) {
    case Type::boolean: return Kind::boolean;
    case Type::integer: return Kind::bigint;
    case Type::unsigned_integer:
    case Type::decimal: return Kind::decimal;
    case Type::floating: return Kind::double_precision;
    case Type::text: return Kind::varchar;
    case Type::bytes: return Kind::varbinary;
    case Type::date: return Kind::date;
    case Type::time: return Kind::time;
    case Type::timestamp: return Kind::timestamp;
    case Type::zoned_timestamp: return Kind::zoned_timestamp;
    case Type::interval: return Kind::interval;
    case Type::list: return Kind::list;
    case Type::map: return Kind::row;
    default: return Kind::undeclared;
  }
}

}  // namespace

std::optional<std::string_view> field_attribute(Value value, std::string_view name, ValuePool& values) {
  const Annotation& annotation = values.annotation_of(value);
  for (const FieldAttribute& attribute : annotation.attributes) {
    if (bytes::equal(attribute.name, name)) return attribute.value;
  }
  const std::optional<std::int64_t> derived = derived_attribute(value, annotation.type, name);
  if (!derived) return std::nullopt;
  char* const first = values.arena().allocate<char>(max_integer_chars);
  return std::string_view(first, write_integer(first, *derived));
}

std::vector<FieldAttribute> field_attributes(Value value, ValuePool& values) {
  const std::span<const FieldAttribute> stored = values.annotation_of(value).attributes;
  std::vector<FieldAttribute> all(stored.begin(), stored.end());
  for (const std::string_view name : derived_names) {
    if (std::ranges::count(stored, name, &FieldAttribute::name) > 0) continue;
    if (const auto text = field_attribute(value, name, values)) all.push_back({name, *text});
  }
  return all;
}

Result<Value> with_attribute(Value value, FieldAttribute attribute, ValuePool& values) {
  const Annotation old = values.annotation_of(value);
  std::vector<FieldAttribute>& attributes = draft_from(old.attributes);
  const auto same_name = std::ranges::find(attributes, attribute.name, &FieldAttribute::name);
  (same_name == attributes.end() ? attributes.emplace_back() : *same_name) = attribute;
  return reannotated(value, {old.type, attributes}, values);
}

Result<Value> without_attribute(Value value, std::string_view name, ValuePool& values) {
  Annotation annotation = values.annotation_of(value);
  std::vector<FieldAttribute>& attributes = draft_from(annotation.attributes);
  std::erase_if(attributes, [&](const FieldAttribute& attribute) { return attribute.name == name; });
  if (annotation.type.kind == Kind::decimal && name == attribute_name::precision) annotation.type.precision.reset();
  if (annotation.type.kind == Kind::decimal && name == attribute_name::scale) annotation.type.scale.reset();
  return reannotated(value, {annotation.type, attributes}, values);
}

Result<Value> with_declared_type(Value value, const DeclaredType& type, ValuePool& values) {
  return reannotated(value, {type, values.annotation_of(value).attributes}, values);
}

Result<Value> overwriting(Value old, Value replacement, ValuePool& values) {
  Annotation annotation = values.annotation_of(replacement);
  if (annotation.type.kind == Kind::undeclared && replacement.is(Type::null)) {
    annotation.type = {type_of(old, values).kind};
  } else if (values.annotation_of(old).attributes.empty()) {
    return replacement;
  }
  std::vector<FieldAttribute>& attributes = draft_from(annotation.attributes);
  for (const FieldAttribute& attribute : values.annotation_of(old).attributes) {
    if (!describes_the_value(attribute.name) &&
        std::ranges::count(annotation.attributes, attribute.name, &FieldAttribute::name) == 0) {
      attributes.push_back(attribute);
    }
  }
  return reannotated(replacement, {annotation.type, attributes}, values);
}

DeclaredType type_of(Value value, const ValuePool& values) {
  const DeclaredType& declared = values.annotation_of(value).type;
  return declared.kind == Kind::undeclared ? DeclaredType{plainest_kind(value)} : declared;
}

std::string_view field_type_name(Value value, const ValuePool& values) {
  const DeclaredType type = type_of(value, values);
  switch (type.kind) {
    case Kind::boolean: return "BOOLEAN";
    case Kind::tinyint: return "BYTE";
    case Kind::smallint: return "SHORT";
    case Kind::integer: return "INTEGER";
    case Kind::bigint: return "LONG";
    case Kind::real: return "FLOAT";
    case Kind::double_precision: return "DOUBLE";
    case Kind::decimal: return "DECIMAL";
    // StreamSets' CHAR is one UTF-16 unit, which a SQL column of CHAR(1) is not.
    case Kind::character: return type.precision ? "STRING" : "CHAR";
    case Kind::varbinary: return "BYTE_ARRAY";
    case Kind::date: return "DATE";
    case Kind::time: return "TIME";
    case Kind::timestamp: return "DATETIME";
    case Kind::zoned_timestamp: return "ZONED_DATETIME";
    case Kind::list: return "LIST";
    case Kind::row: return "LIST_MAP";
    case Kind::map: return "MAP";
    default: return "STRING";
  }
}

}  // namespace penstock
