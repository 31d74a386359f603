#include "connectors/postgres/types.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace penstock::postgres {
namespace {

using Kind = DeclaredType::Kind;

constexpr Oid first_user_oid = 10'000;

/// The fixed OIDs of pg_type.dat.
enum BuiltIn : Oid {
  boolean = 16,
  bytea = 17,
  int8 = 20,
  int2 = 21,
  int4 = 23,
  text = 25,
  oid = 26,
  float4 = 700,
  float8 = 701,
  bpchar = 1042,
  varchar = 1043,
  date = 1082,
  time = 1083,
  timestamp = 1114,
  timestamptz = 1184,
  interval = 1186,
  numeric = 1700,
};

DeclaredType native(Kind kind, std::string_view name) { return {.kind = kind, .native = native_type_name(name)}; }

/// Some built-in types name objects that another database lacks, and some cannot be read from text.
bool is_portable(Oid type, std::string_view name) {
  const bool is_internal = name.starts_with("pg_") && name != "pg_lsn" && name != "pg_snapshot";
  return type < first_user_oid && !is_internal && !name.starts_with("reg") && name != "aclitem" && name != "gtsvector";
}

DeclaredType scalar_type(Oid type, std::int32_t modifier, std::string_view name) {
  const bool is_bare = modifier < 0;
  const std::int32_t time_digits = is_bare ? max_time_digits : modifier;
  const std::int32_t figures = modifier - 4;  // Lengths count the size of a value's header.
  switch (type) {
    case boolean: return {Kind::boolean};
    case int2: return {Kind::smallint};
    case int4: return {Kind::integer};
    case int8: return {Kind::bigint};
    case oid: return native(Kind::bigint, name);
    case float4: return {Kind::real};
    case float8: return {Kind::double_precision};
    case numeric:
      // The scale is 11 bits, with a sign.
      return is_bare ? DeclaredType{Kind::decimal}
                     : DeclaredType{Kind::decimal, figures >> 16, ((figures & 0x7FF) ^ 1024) - 1024};
    case text: return {Kind::varchar};
    case varchar: return {Kind::varchar, is_bare ? any_length : figures};
    case bpchar: return is_bare ? native(Kind::varchar, name) : DeclaredType{Kind::character, figures};
    case bytea: return {Kind::varbinary};
    case date: return {Kind::date};
    case time: return {Kind::time, time_digits};
    case timestamp: return {Kind::timestamp, time_digits};
    case timestamptz: return {Kind::zoned_timestamp, time_digits};
    case interval: return is_bare ? DeclaredType{Kind::interval} : native(Kind::interval, name);
    default: return native(Kind::varchar, name);
  }
}

}  // namespace

DeclaredType ColumnType::portable() const {
  if (is_built_in) return declared;
  return is_array() ? native(Kind::list, "text[]") : DeclaredType{Kind::varchar};
}

Result<ColumnType> TypeCatalog::find(Connection& connection, Oid type, std::int32_t modifier) {
  if (const auto known = known_.find({type, modifier}); known != known_.end()) return known->second;
  return known_[{type, modifier}] = PENSTOCK_TRY(look_up(connection, type, modifier));
}

Result<ColumnType> TypeCatalog::look_up(Connection& connection, Oid type, std::int32_t modifier) {
  const Rows rows = PENSTOCK_TRY(connection.run(R"(
    SELECT typbasetype, typtypmod, typinput = 'pg_catalog.array_in'::regproc, typelem, typdelim,
           format_type(oid, $2), format_type(oid, -1)
    FROM pg_catalog.pg_type WHERE oid = $1)",
                                                {std::to_string(type), std::to_string(modifier)}));
  if (rows.empty()) return ColumnType();
  const Rows::Row row = rows.front();
  if (row.oid(0) != 0) return look_up(connection, row.oid(0), static_cast<std::int32_t>(row.number(1)));
  if (!row.flag(2)) {
    return ColumnType{.declared = scalar_type(type, modifier, row[5]),
                      .unbounded_name = row.text(6),
                      .is_built_in = is_portable(type, row[6])};
  }

  const ColumnType item = PENSTOCK_TRY(look_up(connection, row.oid(3), modifier));
  if (item.is_array()) {  // An array of a domain over an array holds the text of each inner one.
    return ColumnType{native(Kind::list, row[5]), {Kind::varchar}, row[4].front(), row.text(6), /*is_built_in=*/false};
  }
  return ColumnType{native(Kind::list, type_sql(item.declared) + "[]"), item.declared, row[4].front(),
                    item.unbounded_name + "[]", item.is_built_in};
}

std::string type_sql(const DeclaredType& type) {
  if (!type.native.empty()) return std::string(type.native);
  const auto with_digits = [&](std::string_view name) {
    return type.precision == max_time_digits ? std::string(name) : fmt::format("{}({})", name, *type.precision);
  };
  switch (type.kind) {
    case Kind::double_precision: return "double precision";
    case Kind::decimal: return type.precision ? fmt::format("numeric({},{})", *type.precision, *type.scale) : "numeric";
    case Kind::character: return fmt::format("char({})", *type.precision);
    case Kind::varchar:
      if (type.precision == any_length) return "varchar";
      return type.precision ? fmt::format("varchar({})", *type.precision) : "text";
    case Kind::varbinary: return "bytea";
    case Kind::time: return with_digits("time");
    case Kind::timestamp: return with_digits("timestamp");
    case Kind::zoned_timestamp: return with_digits("timestamptz");
    default: return to_lower(sql_name(type));
  }
}

}  // namespace penstock::postgres
