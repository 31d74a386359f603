#include "core/value.hpp"

#include <array>

namespace penstock {
namespace {

bool identical_maps(Value left, Value right) {
  const auto names = left.shape().names;
  if (right.shape().has_names(names)) return std::ranges::equal(left.items(), right.items(), identical);
  if (names.size() != right.items().size()) return false;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!identical(left.items()[index], right.find(names[index]))) return false;
  }
  return true;
}

}  // namespace

std::string_view name_of(Type type) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"null", "missing", "unknown", "boolean", "integer", "unsigned integer", "float", "decimal", "text", "bytes",
       "date", "time", "timestamp", "zoned timestamp", "interval", "list", "map"});
  static_assert(names.size() == static_cast<std::size_t>(Type::map) + 1);
  return names[static_cast<std::size_t>(type)];
}

bool identical(Value left, Value right) {
  if (left.type() != right.type()) return false;
  switch (left.type()) {
    case Type::decimal:
    case Type::text:
    case Type::bytes: return left.chars() == right.chars();
    case Type::timestamp: return left.timestamp() == right.timestamp();
    case Type::zoned_timestamp: return left.zoned_timestamp() == right.zoned_timestamp();
    case Type::interval: return left.interval() == right.interval();
    case Type::list: return std::ranges::equal(left.items(), right.items(), identical);
    case Type::map: return identical_maps(left, right);
    default: return left.unsigned_integer() == right.unsigned_integer();
  }
}

}  // namespace penstock
