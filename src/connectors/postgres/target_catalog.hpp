#pragma once

#include <optional>
#include <set>
#include <vector>

#include "connectors/postgres/types.hpp"
#include "sql/database.hpp"

namespace penstock::postgres {

/// A destination's table, with what only PostgreSQL's statements need to know of it.
struct TargetTable {
  Oid oid = 0;
  sql::Target target;
  std::string sql_name;
  bool is_partitioned = false;
  bool takes_copy = true;  ///< COPY is refused under row security, and passes rules by.
  std::vector<ColumnType> types;
  /// GENERATED ALWAYS AS IDENTITY: it can be inserted, but not updated.
  std::vector<bool> is_fixed;
  std::string layout;  ///< Differs once a column is added, dropped or retyped.

  /// Its rows, and not those of tables that inherit from it.
  [[nodiscard]] std::string own_rows() const { return (is_partitioned ? "" : "ONLY ") + sql_name; }
};

/// True also if we may not see them all.
Result<bool> may_have_rows(Connection& connection, const std::string& sql_name);
/// One of them whose columns are no longer as they were described, or null.
Result<const TargetTable*> find_altered(Connection& connection, const std::set<const TargetTable*>& tables);
/// Knows nothing of who wrote the table.
Result<std::optional<TargetTable>> describe_target(Connection& connection, TypeCatalog& types,
                                                   const sql::TableName& name);

}  // namespace penstock::postgres
