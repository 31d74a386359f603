#include "formats/avro/columns.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock::avro {
namespace {

using Sql = DeclaredType::Kind;

/// With their lengths, an enum and a fixed can be told from the text or bytes that a step puts in their place.
DeclaredType sized(Sql kind, std::size_t length) {
  return {kind, static_cast<std::int32_t>(std::max<std::size_t>(length, 1))};
}

DeclaredType plain_type(const Node& type) {
  switch (type.kind) {
    case Kind::boolean: return {Sql::boolean};
    case Kind::int32: return {Sql::integer};
    case Kind::int64: return {Sql::bigint};
    case Kind::float32: return {Sql::real};
    case Kind::float64: return {Sql::double_precision};
    case Kind::bytes: return {Sql::varbinary};
    case Kind::string: return {Sql::varchar};
    case Kind::record: return {Sql::row};
    case Kind::enumeration:
      return sized(Sql::varchar,
                   type.symbols.empty() ? 0 : std::ranges::max(type.symbols, {}, &std::string_view::size).size());
    case Kind::fixed: return sized(Sql::varbinary, type.size);
    case Kind::array: return {Sql::list};
    case Kind::map: return {Sql::map};
    default: return {};
  }
}

Column column_of(std::string_view name, const Node& type) {
  return {std::string(name), declared_type(type), type.is_nullable()};
}

}  // namespace

DeclaredType declared_type(const Node& type) {
  const Node& inner = type.without_null();
  switch (inner.logical) {
    case Logical::none: return plain_type(inner);
    case Logical::decimal: return {Sql::decimal, inner.precision, inner.scale};
    case Logical::big_decimal: return {Sql::decimal};
    case Logical::uuid: return sized(Sql::varchar, 36);
    case Logical::duration: return {Sql::interval};
    case Logical::date: return {Sql::date};
    default: return {is_timestamp(inner.logical) ? Sql::timestamp : Sql::time, inner.precision};
  }
}

TableSchema table_of(const Node& root) {
  TableSchema table{.qualified_name = split(root.full_name, '.')};
  if (root.kind != Kind::record) table.columns.push_back(column_of(lone_column, root));
  for (const Member& member : root.members) table.columns.push_back(column_of(member.column, *member.type));
  return table;
}

}  // namespace penstock::avro
