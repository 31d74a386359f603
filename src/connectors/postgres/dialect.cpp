#include "connectors/postgres/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/types.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

using sql::Alteration;
using Kind = DeclaredType::Kind;

DeclaredType stored_decimal(const DeclaredType& type, int server_version) {
  constexpr std::int32_t max_digits = 1000;
  if (!type.precision || *type.precision < 1 || *type.precision > max_digits) return {Kind::decimal};
  const std::int32_t scale = type.scale.value_or(0);
  const bool fits = server_version >= 150'000 ? std::abs(scale) <= max_digits : scale >= 0 && scale <= *type.precision;
  return fits ? DeclaredType{Kind::decimal, type.precision, scale} : DeclaredType{Kind::decimal};
}

}  // namespace

DeclaredType Dialect::stored_type(const DeclaredType& type) const {
  constexpr std::int32_t max_length = 10'485'760;
  if (!type.native.empty() && type.kind != Kind::varbinary) return type;
  switch (type.kind) {
    case Kind::tinyint: return {Kind::smallint};
    case Kind::decimal: return stored_decimal(type, server_version_);
    case Kind::character:
    case Kind::varchar:
      return type.precision && (*type.precision <= max_length || type.precision == any_length)
                 ? type
                 : DeclaredType{Kind::varchar};
    case Kind::time:
    case Kind::timestamp:
    case Kind::zoned_timestamp: return {type.kind, std::min(type.precision.value_or(max_time_digits), max_time_digits)};
    case Kind::list:
    case Kind::row:
    case Kind::map: return {.kind = Kind::varchar, .native = "jsonb"};
    default: return {type.kind};
  }
}

Status Dialect::check_name(std::string_view name) const {
  if (name.size() <= max_name_bytes && name.find('\0') == std::string_view::npos) return {};
  return record_error(quoted(name) + " cannot be a name in PostgreSQL, which keeps 63 bytes and no U+0000",
                      "rename it in a step");
}

std::string Dialect::sql_for(const sql::Target& target, const Alteration& alteration) const {
  const Column& column = alteration.column;
  const std::string alter = "ALTER TABLE " + identifier(target.name.schema, target.name.name);
  const std::string name = identifier(column.name);
  switch (alteration.kind) {
    case Alteration::Kind::drop: return fmt::format("{} DROP COLUMN {}", alter, name);
    case Alteration::Kind::allow_null: return fmt::format("{} ALTER COLUMN {} DROP NOT NULL", alter, name);
    case Alteration::Kind::retype:
      return fmt::format("{0} ALTER COLUMN {1} TYPE {2} USING {1}::{2}", alter, name, type_sql(column.type));
    default: break;
  }
  std::string addition = fmt::format("{} ADD COLUMN {} {}", alter, name, type_sql(column.type));
  if (!column.lineage.in_older_rows) return addition;
  return fmt::format("{} DEFAULT {}; {} ALTER COLUMN {} DROP DEFAULT", addition, literal(*column.lineage.in_older_rows),
                     alter, name);
}

std::string Dialect::sql_to_add_key(const sql::Target& target, const sql::ColumnSet& key) const {
  return fmt::format("ALTER TABLE {} ADD UNIQUE ({})", identifier(target.name.schema, target.name.name),
                     list_of(key, [&](std::size_t column) { return identifier(target.columns[column].name); }));
}

}  // namespace penstock::postgres
