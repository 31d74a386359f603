#include "formats/opencdc/native_types.hpp"

#include <algorithm>
#include <array>

#include "core/schema.hpp"

namespace penstock::opencdc {
namespace {

// clang-format off
constexpr auto names = std::to_array<std::string_view>({
    "uuid", "json", "jsonb", "jsonpath", "xml", "money", "oid", "pg_lsn", "bit varying", "time with time zone",
    "inet", "cidr", "macaddr", "macaddr8", "tsvector", "tsquery",
    "point", "line", "lseg", "box", "path", "polygon", "circle",
    "int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange",
    "int4multirange", "int8multirange", "nummultirange", "datemultirange", "tsmultirange", "tstzmultirange"});

/// Types that need no name of their own, though their arrays do.
constexpr auto item_names = std::to_array<std::string_view>({
    "boolean", "smallint", "integer", "bigint", "real", "double precision", "numeric", "text", "varchar", "bytea",
    "date", "time", "timestamp", "timestamptz", "interval"});
// clang-format on

}  // namespace

std::optional<std::string_view> portable_native_name(std::string_view name) {
  const bool is_array = name.ends_with("[]");
  const std::string_view item = name.substr(0, name.size() - (is_array ? 2 : 0));
  if (std::ranges::count(names, item) == 0 && (!is_array || std::ranges::count(item_names, item) == 0))
    return std::nullopt;
  return native_type_name(name);
}

}  // namespace penstock::opencdc
