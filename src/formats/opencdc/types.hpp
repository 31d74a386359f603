#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/field.hpp"
#include "core/json_reader.hpp"
#include "core/record.hpp"

// The metadata entry that carries what JSON loses of a record's values. docs/typed-formats.md has its grammar.
namespace penstock::opencdc {

inline constexpr std::string_view types_key = "penstock.types";
inline constexpr std::int64_t types_version = 1;
/// The letter of each Type, in the order of the enumeration. These are on the wire, so they must never change.
inline constexpr std::string_view type_letters = "nn?biufdsxDTSZIlm";
static_assert(type_letters.size() == static_cast<std::size_t>(Type::map) + 1);
/// The one member of the object that holds a key or image which OpenCDC has no form for.
inline constexpr std::string_view boxed_name = "value";

/// Whether OpenCDC has a form for a key or image of this type.
inline bool can_be_root(Type type) { return type == Type::map || type == Type::bytes || type <= Type::unknown; }

/// One per thread.
class TypeDescriber {
 public:
  TypeDescriber() = default;
  TypeDescriber(const TypeDescriber& /*other*/) {}
  TypeDescriber& operator=(const TypeDescriber&) = delete;

  /// The record with its types and field attributes in the metadata, and with only values that JSON can hold.
  Record described(const Record& record, ValuePool& values);
  /// The same, unless plain OpenCDC loses nothing but the order of fields.
  Record described_if_needed(const Record& record, ValuePool& values);

 private:
  void survey(const Record& record);
  void survey(Value value, std::size_t depth);
  Record with_description(Record record, ValuePool& values);

  // What the survey found. Within one generation of a pool, equal signatures have equal descriptions.
  Buffer signature_;
  bool loses_types_ = false;
  bool has_values_beyond_json_ = false;

  std::unordered_map<std::string_view, std::string_view> descriptions_;  // By signature; both are in the pool.
  std::uint64_t generation_ = 0;
  Field entry_{types_key};
};

/// One per thread.
class TypeRestorer {
 public:
  TypeRestorer() = default;
  TypeRestorer(const TypeRestorer& /*other*/) {}
  TypeRestorer& operator=(const TypeRestorer&) = delete;

  /// Applies the entry and removes it, if the record has one. Its metadata must be a map of text.
  Status restore(Record& record, ValuePool& values) {
    const Value entry = entry_.get(record.metadata);
    return entry.is(Type::missing) ? Status() : apply(entry.chars(), record, values);
  }

 private:
  struct Node;

  Status apply(std::string_view entry, Record& record, ValuePool& values);
  Result<Node*> nodes_for(std::string_view description, ValuePool& values);
  static Status compile(Value description, Node& node, ValuePool& values);
  static Status arrange(Node& node, const Shape& found, ValuePool& values);
  Result<Value> restore_root(Value data, Node& node, ValuePool& values);
  Result<Value> restore_value(Value data, Node& node, ValuePool& values);
  Result<Value> restore_list(Value list, Node& node, ValuePool& values);
  Result<Value> restore_map(Value map, Node& node, ValuePool& values);

  Field entry_{types_key};
  JsonReader json_;
  std::unordered_map<std::string_view, Node*> compiled_;  // The nodes of key, before and after; all in the pool.
  std::uint64_t generation_ = 0;
  std::string failed_path_;
};

}  // namespace penstock::opencdc
