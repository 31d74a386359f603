#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/session.hpp"
#include "connectors/postgres/target_catalog.hpp"
#include "connectors/postgres/value_writer.hpp"

namespace penstock::postgres {

/// Changes sets of rows, as sql::Database describes. Apart from COPY, a statement takes one array for each column, so
/// its size has no bearing on the number of parameters. Only `load` and `update` wait for their answer.
class RowStatements {
 public:
  using RowSpan = std::span<const sql::Row>;

  explicit RowStatements(Session& session) : session_(session) {}

  Status load(const TargetTable& table, RowSpan rows);
  Status insert(const TargetTable& table, RowSpan rows);
  Status upsert(const TargetTable& table, const sql::ColumnSet& key, RowSpan rows);
  Status insert_missing(const TargetTable& table, const sql::ColumnSet& key, RowSpan rows);
  Result<std::uint64_t> update(const TargetTable& table, RowSpan keys, RowSpan rows);
  Status remove(const TargetTable& table, RowSpan keys);
  Status remove_one_each(const TargetTable& table, RowSpan rows);

 private:
  Status append_line(const TargetTable& table, const sql::Row& row, Buffer& out);
  /// Adds a parameter for each column. Gives the list that selects them as `prefix` and the column's index.
  Result<std::string> add_arrays(const TargetTable& table, RowSpan rows, char prefix);
  Result<std::string> insertion(const TargetTable& table, RowSpan rows);
  std::vector<std::string_view> take_arrays();
  Result<Rows> run(const std::string& sql);
  /// An insert has one plan only, which may be kept. The best plan for finding rows changes as the table grows.
  Status send(const TargetTable& table, const std::string& sql, Connection::Plan plan);

  Session& session_;
  ValueWriter values_;
  Buffer bytes_;
  Buffer field_;
  std::vector<std::size_t> array_ends_;
};

}  // namespace penstock::postgres
