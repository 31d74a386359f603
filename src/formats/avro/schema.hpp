#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/value_pool.hpp"

namespace penstock::avro {

enum class Kind : std::uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  record,  ///< Also an `error`.
  enumeration,
  fixed,
  array,
  map,
  choice,  ///< A union.
};

enum class Logical : std::uint8_t {
  none,
  decimal,
  big_decimal,
  uuid,
  duration,
  date,
  time_millis,
  time_micros,
  timestamp_millis,
  timestamp_micros,
  timestamp_nanos,
  local_timestamp_millis,
  local_timestamp_micros,
  local_timestamp_nanos,
};

std::string_view name_of(Kind kind);
std::string_view name_of(Logical logical);
inline bool is_time_of_day(Logical logical) {
  return logical == Logical::time_millis || logical == Logical::time_micros;
}
inline bool is_timestamp(Logical logical) { return logical >= Logical::timestamp_millis; }
bool is_legal_name(std::string_view name);

/// The attribute of a field that holds its column's name, where that is no legal Avro name.
inline constexpr std::string_view original_name_key = "penstock.name";
/// The header that holds a record's schema.
inline constexpr std::string_view schema_header = "avroSchema";
/// The field attribute that holds the name of a logical type.
inline constexpr std::string_view type_attribute = "avro.type";
/// The field attribute that says which branch of a union a value came from, where there is a choice besides null.
inline constexpr std::string_view branch_attribute = "avro.branch";

struct Node;

/// A field of a record.
struct Member {
  std::string_view name;
  std::string_view column;  ///< Its name in our records.
  const Node* type = nullptr;
  std::vector<std::string_view> aliases;
  Value json;  ///< As written, with its doc, default and custom attributes.

  /// JSON, or missing.
  [[nodiscard]] Value default_value() const { return json.find("default"); }
};

/// One type of a schema. Named types are shared by all that refer to them, so nodes may form cycles.
struct Node {
  Kind kind = Kind::null;
  Logical logical = Logical::none;  ///< None also for one that is unknown or misused, as the specification asks.
  std::size_t index = 0;            ///< Among the nodes of its schema.
  std::int32_t precision = 0;       ///< Digits of a decimal, or of the fraction of a second.
  std::int32_t scale = 0;
  std::int64_t units_per_second = 0;
  std::size_t size = 0;  ///< Of a fixed.

  std::string full_name;
  std::vector<std::string_view> aliases;
  std::vector<Member> members;
  std::vector<std::string_view> symbols;
  std::unordered_map<std::string_view, std::size_t> positions;  ///< Of each member's column, symbol or branch's label.
  const Node* item = nullptr;                                   ///< Of an array or map.
  std::vector<const Node*> branches;
  Value json;  ///< As written, with its doc and custom attributes.

  [[nodiscard]] std::string_view simple_name() const;
  [[nodiscard]] std::string_view name_space() const;
  /// What tells it from the other branches of a union: its full name, or else its kind.
  [[nodiscard]] std::string_view label() const { return full_name.empty() ? name_of(kind) : full_name; }
  /// For messages, as in `decimal(9,2)`.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view name) const {
    const auto found = positions.find(name);
    return found == positions.end() ? std::nullopt : std::optional(found->second);
  }
  [[nodiscard]] bool is_nullable() const;
  /// T for a union of T and perhaps null; otherwise this node.
  [[nodiscard]] const Node& without_null() const;
};

class Schema;
using SchemaRef = std::shared_ptr<const Schema>;

/// A parsed schema, which forgets nothing but white space. Immutable, so threads may share it.
class Schema {
 public:
  /// Errors are of kind `config`.
  static Result<SchemaRef> parse(std::string_view json);

  [[nodiscard]] const Node& root() const { return *root_; }
  [[nodiscard]] const std::deque<Node>& nodes() const { return nodes_; }
  /// Compact JSON with every member in its place.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  ValuePool json_;
  std::deque<Node> nodes_;
  const Node* root_ = nullptr;
  std::string text_;
};

}  // namespace penstock::avro
