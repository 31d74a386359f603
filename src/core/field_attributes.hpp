#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/value_pool.hpp"

// Field attributes as users see them: those that were set, and those that follow from a value and its type.
namespace penstock {

namespace attribute_name {
/// Unless set, these two are the figures of a declared decimal.
inline constexpr std::string_view precision = "precision";
inline constexpr std::string_view scale = "scale";
/// Unless set, the part of a time or timestamp below the millisecond, if there is any.
inline constexpr std::string_view nano_seconds = "nanoSeconds";
}  // namespace attribute_name

std::optional<std::string_view> field_attribute(Value value, std::string_view name, ValuePool& values);
/// Those that were set come first, in the order of their setting.
std::vector<FieldAttribute> field_attributes(Value value, ValuePool& values);

Result<Value> with_attribute(Value value, FieldAttribute attribute, ValuePool& values);
/// A declared decimal loses its figures along with `precision` or `scale`. A time keeps its nanoseconds.
Result<Value> without_attribute(Value value, std::string_view name, ValuePool& values);
/// Keeps the attributes.
Result<Value> with_declared_type(Value value, const DeclaredType& type, ValuePool& values);

/// `replacement` as the new content of a field that held `old`. Attributes that describe the field stay, unless the
/// replacement has its own; those that describe the old value go. A null of no type takes the old one's.
Result<Value> overwriting(Value old, Value replacement, ValuePool& values);

/// The declared type, or else the plainest one that holds the value. Undeclared only for a bare null or unknown.
DeclaredType type_of(Value value, const ValuePool& values);

/// StreamSets' name for the value's type, such as `LONG` or `LIST_MAP`. A bare null is a `STRING`.
std::string_view field_type_name(Value value, const ValuePool& values);

}  // namespace penstock
