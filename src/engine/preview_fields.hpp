#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.hpp"
#include "core/value_pool.hpp"

// A record as a flat list of fields, each marked with what a step did to it.
namespace penstock {

enum class Change : std::uint8_t { none, added, changed, removed };
enum class RecordPart : std::uint8_t { key, before, after, metadata, headers, position };

std::string_view name_of(Change change);
std::string_view name_of(RecordPart part);

struct AttributeChange {
  std::string_view name;
  std::optional<std::string_view> old;
  std::optional<std::string_view> now;

  [[nodiscard]] Change change() const;
};

/// A list or map is followed by its members, and is itself unchanged while it keeps its type.
struct FieldChange {
  RecordPart part = RecordPart::after;
  std::string path;              ///< Empty for the part as a whole.
  Change change = Change::none;  ///< Of the value or its type; attributes do not count.
  Value old = Value::missing();
  Value now = Value::missing();
  std::vector<AttributeChange> attributes;

  /// As it is, or as it was if it was removed.
  [[nodiscard]] Value latest() const { return change == Change::removed ? old : now; }
};

/// Part by part: the fields of `output` in order, and then those that only `input` has.
std::vector<FieldChange> compare_records(const Record& input, const Record& output, ValuePool& values);

/// The record's operation, or its kind of marker.
std::string_view operation_label(const Record& record);
/// The declared SQL type, or else the value's own type in lower case.
std::string type_label(Value value, const ValuePool& values);
/// A value for people, with every digit: times in ISO 8601, lists and maps as JSON, text and bytes as they are.
std::string plain_text(Value value, const ValuePool& values);

inline bool is_container(Value value) { return value.is(Type::list) || value.is(Type::map); }
inline bool has_members(Value value) { return is_container(value) && !value.items().empty(); }

}  // namespace penstock
