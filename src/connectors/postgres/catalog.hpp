#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clients/postgres/connection.hpp"
#include "sql/table_name.hpp"

// What a source database says of its tables. No query here waits for a lock on one.
namespace penstock::postgres {

struct TableRef {
  Oid oid = 0;
  sql::TableName name;
  bool is_on_search_path = false;
  /// An entry of `tables` is its name, and not just a pattern that it fits.
  bool is_named = false;
};

struct SourceColumn {
  std::string name;
  Oid type = 0;
  std::int32_t modifier = -1;
  bool is_not_null = false;
  char generation = 0;  ///< `s` for stored, `v` for virtual.
  std::optional<std::string> default_value;
  std::optional<std::string> in_older_rows;  ///< As an array of one item.
  std::uint64_t number = 0;                  ///< Stays the same through a rename.

  bool operator==(const SourceColumn&) const = default;
};

/// A table that holds rows: a plain one, or a partition.
struct Leaf {
  Oid oid = 0;
  std::string sql_name;
  std::uint32_t file = 0;                     ///< Changes when its rows are rewritten.
  char identity = 'd';                        ///< pg_class.relreplident.
  std::vector<std::string> identity_columns;  ///< Of the index that is its replica identity.
  bool can_select = false;
  bool hides_rows = false;
  bool is_logged = true;  ///< False for an unlogged or foreign partition.
  std::string sql_schema;
};

struct SourceTable : TableRef {
  char identity = 'd';
  bool is_partitioned = false;
  bool is_owned = false;
  std::vector<SourceColumn> columns;
  std::vector<std::string> key;  ///< Of the index that is its replica identity, or else the primary key.
  std::vector<Leaf> leaves;

  [[nodiscard]] std::string sql_name() const;
  /// For a query of its rows, and not those of tables that inherit from it.
  [[nodiscard]] std::string own_rows() const { return (is_partitioned ? "" : "ONLY ") + sql_name(); }
};

struct Selection {
  std::vector<TableRef> tables;
  std::vector<Error> missing;  ///< One for each name that no table has.
};

/// Whether an entry of `tables` takes in this table.
bool selects(const std::string& entry, const TableRef& table);
Result<Selection> select_tables(Connection& connection, std::span<const std::string> entries);
/// Leaves out those that no longer exist.
Result<std::vector<SourceTable>> describe_tables(Connection& connection, std::span<const TableRef> tables);

}  // namespace penstock::postgres
