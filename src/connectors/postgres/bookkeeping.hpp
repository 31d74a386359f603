#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/postgres/session.hpp"
#include "sql/database.hpp"

namespace penstock::postgres {

/// The two tables that a destination keeps beside its data: `penstock_marks` and `penstock_tables`. docs/state.md
/// describes them.
class Bookkeeping {
 public:
  /// `writer` names the destination, and `route` the settings by which it chooses tables. An empty `schema` is the
  /// connection's default.
  Bookkeeping(const std::string& schema, std::string writer, std::string route);

  /// What an administrator can run in our place.
  [[nodiscard]] std::string sql_to_create() const;
  [[nodiscard]] std::string sql_to_forget_marks() const;
  Result<bool> exists(Connection& connection) const;
  Status create(Connection& connection) const;
  /// Takes the lock that one session of a writer holds. Gives 0, or the process that has it.
  Result<std::int64_t> lock(Connection& connection) const;

  /// Gives none if all the tables that were written have since been dropped or emptied.
  Result<Marks> load_marks(Connection& connection) const;
  Status save_marks(Session& session, const Marks& marks, std::uint64_t commit_id) const;
  /// 0 if there is none.
  Result<std::uint64_t> last_commit(Connection& connection) const;

  /// Fills in who has written the table, and whether we created it.
  Status load_origins(Connection& connection, Oid table, sql::Target& target) const;
  Status save_origin(Session& session, const sql::Target& target, const std::string& origin) const;
  Result<std::vector<sql::TableName>> targets_of(Connection& connection, const std::string& origin) const;
  /// Says whether a table of this name had been written.
  Result<bool> forget_table(Session& session, const sql::TableName& name) const;

 private:
  std::string marks_;
  std::string tables_;
  std::string writer_;
  std::string route_;
};

}  // namespace penstock::postgres
