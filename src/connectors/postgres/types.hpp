#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "clients/postgres/connection.hpp"
#include "core/schema.hpp"

namespace penstock::postgres {

inline constexpr std::int32_t max_time_digits = 6;
/// Of a `varchar` with no limit, as JDBC has it. `text` has none at all.
inline constexpr std::int32_t any_length = INT32_MAX;
/// The field attribute that keeps an array's bounds, such as `[3:5]`, if they do not start at 1.
inline constexpr std::string_view bounds_attribute = "postgres.bounds";

/// A column's type, with domains resolved.
struct ColumnType {
  /// Text, if no other kind holds it exactly. Then, and for an array, it has the native name.
  DeclaredType declared{DeclaredType::Kind::varchar};
  DeclaredType element;  ///< Of an array.
  char delimiter = ',';  ///< Between an array's items.
  /// A cast to this checks no length, and so leaves that to the column.
  std::string unbounded_name = "text";
  /// Every database has it.
  bool is_built_in = true;

  [[nodiscard]] bool is_array() const { return declared.kind == DeclaredType::Kind::list; }
  /// What another database can hold it as: a type that only this one has becomes text.
  [[nodiscard]] DeclaredType portable() const;
};

/// Looks types up by their OID, and remembers them.
class TypeCatalog {
 public:
  /// A type that has been dropped is text.
  Result<ColumnType> find(Connection& connection, Oid type, std::int32_t modifier);

 private:
  static Result<ColumnType> look_up(Connection& connection, Oid type, std::int32_t modifier);

  std::map<std::pair<Oid, std::int32_t>, ColumnType> known_;
};

/// Requires a type as `TypeCatalog` reports it.
std::string type_sql(const DeclaredType& type);

}  // namespace penstock::postgres
