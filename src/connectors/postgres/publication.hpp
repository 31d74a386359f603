#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/catalog.hpp"

namespace penstock::postgres {

struct Publication {
  std::string name;
  bool exists = false;
  // What it has, or will have once it is created.
  bool has_all_operations = true;
  bool publishes_roots = true;
  bool has_generated_columns = false;
  std::map<Oid, Oid> tables;      ///< Each with the catalogue entry that publishes it.
  std::set<Oid> renamed_tables;   ///< Partitions that are sent under the name of a table above them.
  std::set<Oid> filtered_tables;  ///< With a row filter or a column list.

  static Result<Publication> read(Connection& connection, const std::string& name);

  /// The columns that the stream carries.
  [[nodiscard]] std::vector<SourceColumn> columns_of(const SourceTable& table) const;
  /// Creates it, or adds the tables.
  [[nodiscard]] std::string sql_to_publish(std::span<const SourceTable> more) const;
  /// Does that and reads it again.
  Status publish(Connection& connection, std::span<const SourceTable> more);
  /// Removes those of the tables that it lists, if we may, and no other slot could be reading them.
  [[nodiscard]] Status withdraw(Connection& connection, std::span<const Oid> unwanted, const std::string& slot) const;
};

}  // namespace penstock::postgres
