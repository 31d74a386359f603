#include "formats/debezium/type_mapping.hpp"

#include "core/number.hpp"
#include "expr/conversion.hpp"

namespace penstock::debezium {
namespace {

using Kind = DeclaredType::Kind;
using enum ConnectType;

/// One of Debezium's own types.
ConnectSchema logical(ConnectType type, std::string_view name) { return {type, "io.debezium." + std::string(name), 1}; }

ConnectSchema decimal_schema(int scale, std::optional<int> precision) {
  ConnectSchema schema{bytes, std::string(decimal_name), 1};
  schema.parameters.emplace_back(scale_parameter, std::to_string(scale));
  if (precision) schema.parameters.emplace_back(precision_parameter, std::to_string(*precision));
  return schema;
}

TypeMapping map_decimal(const DeclaredType& type, const Options& options) {
  if (options.decimals == "string") return {type, {string}, Type::decimal, convert::decimal_text, "0"};
  if (type.precision) {
    return {type, decimal_schema(type.scale.value_or(0), type.precision), Type::decimal, convert::decimal, "0"};
  }
  ConnectSchema schema = logical(structure, "data.VariableScaleDecimal");
  schema.doc = "Variable scaled decimal";
  schema.members = {field("scale", {int32}), field("value", {bytes})};
  return {type, schema, Type::decimal, convert::variable_decimal, "0", /*states_default=*/false};
}

/// As in `time.MicroTimestamp`.
std::string counted_name(const DeclaredType& type, std::string_view what) {
  const int digits = fraction_digits(type);
  return std::string(digits == 3 ? "time." : digits == 6 ? "time.Micro" : "time.Nano").append(what);
}

TypeMapping map_bits(const DeclaredType& type, std::int32_t length) {
  if (length == 1) return {type, {boolean}, Type::text, convert::bit, "0"};
  ConnectSchema schema = logical(bytes, "data.Bits");
  schema.parameters.emplace_back("length", std::to_string(length));
  return {type, schema, Type::text, convert::bits, "0"};
}

ConnectSchema point_schema() {
  ConnectSchema schema = logical(structure, "data.geometry.Point");
  schema.doc = "Geometry (POINT)";
  schema.members = {field("x", {float64}), field("y", {float64}), field("wkb", optional({bytes})),
                    field("srid", optional({int32}))};
  return schema;
}

/// PostgreSQL's types that Penstock carries as text.
TypeMapping map_native(const DeclaredType& type, const Options& options) {
  const std::string_view name = type.native;
  const auto without_default = [&](ConnectSchema schema, Conversion* conversion, std::string_view zero) {
    return TypeMapping{type, std::move(schema), Type::text, conversion, zero, /*states_default=*/false};
  };
  if (name.empty() || name == "bpchar") return {type, {string}};
  if (name == "json" || name == "jsonb") return {type, logical(string, "data.Json")};
  if (name == "uuid") return {type, logical(string, "data.Uuid")};
  if (name == "xml") return {type, logical(string, "data.Xml")};
  if (name == "tsvector") return without_default(logical(string, "data.Tsvector"), nullptr, "");
  if (name == "point") return without_default(point_schema(), convert::point, "(0,0)");
  if (name == "money") {
    return options.decimals == "string" ? without_default({string}, convert::money_text, "0")
                                        : without_default(decimal_schema(money_scale, {}), convert::money, "0");
  }
  if (name.ends_with("with time zone")) {
    return without_default(logical(string, "time.ZonedTime"), convert::zoned_time, "00:00:00Z");
  }
  if (name.starts_with("bit")) {
    const std::string_view figure = name.substr(name.find('(') + 1);
    return map_bits(type, parse_number<std::int32_t>(figure.substr(0, figure.size() - 1)).value_or(INT32_MAX));
  }
  return without_default({string}, nullptr, "");
}

}  // namespace

TypeMapping map_type(const DeclaredType& type, const Options& options) {
  switch (type.kind) {
    case Kind::boolean: return {type, {boolean}, Type::boolean, nullptr, "false"};
    case Kind::tinyint: return {type, {int8}, Type::integer, convert::integer, "0"};
    case Kind::smallint: return {type, {int16}, Type::integer, convert::integer, "0"};
    case Kind::integer: return {type, {int32}, Type::integer, convert::integer, "0"};
    case Kind::bigint: return {type, {int64}, Type::integer, nullptr, "0", /*states_default=*/type.native.empty()};
    case Kind::real: return {type, {float32}, Type::floating, convert::real, "0"};
    case Kind::double_precision: return {type, {float64}, Type::floating, nullptr, "0"};
    case Kind::decimal: return map_decimal(type, options);
    case Kind::character:
    case Kind::varchar: return map_native(type, options);
    case Kind::varbinary: return {type, {bytes}, Type::bytes, nullptr, "", /*states_default=*/false};
    case Kind::date: return {type, logical(int32, "time.Date"), Type::date, convert::date, "1970-01-01"};
    case Kind::time:
      return {type, logical(fraction_digits(type) == 3 ? int32 : int64, counted_name(type, "Time")), Type::time,
              convert::time, "00:00"};
    case Kind::timestamp:
      return {type, logical(int64, counted_name(type, "Timestamp")), Type::timestamp, convert::timestamp, "1970-01-01"};
    case Kind::zoned_timestamp:
      return {type, logical(string, "time.ZonedTimestamp"), Type::zoned_timestamp, convert::zoned_timestamp,
              "1970-01-01T00:00:00Z"};
    case Kind::interval:
      if (options.intervals == "string") {
        return {type, logical(string, "time.Interval"), Type::interval, convert::interval_text, "PT0S"};
      }
      return {type, logical(int64, "time.MicroDuration"), Type::interval, convert::interval, "PT0S"};
    default:
      return {type, logical(string, "data.Json"), type.kind == Kind::list ? Type::list : Type::map, convert::json,
              "",   /*states_default=*/false};
  }
}

Result<Value> TypeMapping::coerce(Value value, ValuePool& values) const {
  const bool has_infinity = takes == Type::date || takes == Type::timestamp || takes == Type::zoned_timestamp;
  const bool is_infinity = value.is(Type::text) && (value.chars() == "infinity" || value.chars() == "-infinity");
  if ((has_infinity && is_infinity) || conversion == convert::json) return value;
  const Value converted = PENSTOCK_TRY(expr::convert(value, type, decimal::Rounding::unnecessary, values));
  if (!converted.is(takes)) return record_error("the value is no " + sql_name(type), "convert it with sql:cast");
  return converted;
}

}  // namespace penstock::debezium
