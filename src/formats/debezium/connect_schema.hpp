#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/value.hpp"

// Kafka Connect's model of data, from which its converters derive both JSON and Avro.
//
// A *datum* is a Value that fits a ConnectSchema: a boolean, an integer, a float, text or bytes as its type says, a
// list for an array, a list of the fields' data for a struct, or null where the schema is optional.
namespace penstock::debezium {

enum class ConnectType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  float32,
  float64,
  string,
  bytes,
  array,
  structure,
};

struct ConnectSchema {
  ConnectType type = ConnectType::string;
  std::string name;  ///< Of a struct or a logical type.
  int version = 0;   ///< 0 for none.
  std::string_view doc;
  std::vector<std::pair<std::string_view, std::string>> parameters;
  std::vector<ConnectSchema> members;  ///< The fields of a struct, or the one schema of an array's items.
  bool is_optional = false;
  Value default_datum;  ///< Null for none.

  // Set on the fields of a struct.
  std::string field;
  std::string json_key;  ///< `field` in quotes, with its colon.

  [[nodiscard]] bool has_default() const { return !default_datum.is(Type::null); }
};

inline constexpr std::string_view decimal_name = "org.apache.kafka.connect.data.Decimal";
inline constexpr std::string_view scale_parameter = "scale";
inline constexpr std::string_view precision_parameter = "connect.decimal.precision";

/// `schema` as a field of a struct.
ConnectSchema field(std::string_view name, ConnectSchema schema);
ConnectSchema optional(ConnectSchema schema);

}  // namespace penstock::debezium
