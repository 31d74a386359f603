#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "clients/odbc/connection.hpp"
#include "connectors/sqlserver/moment.hpp"
#include "sql/table_name.hpp"

namespace penstock::sqlserver {

/// One row of a small result, read by the places of its columns. A null reads as zero or as empty.
struct Answer {
  Value row;

  [[nodiscard]] Value operator[](std::size_t column) const { return row.items()[column]; }
  [[nodiscard]] bool is_null(std::size_t column) const { return (*this)[column].is(Type::null); }
  [[nodiscard]] std::string text(std::size_t column) const {
    return is_null(column) ? "" : std::string((*this)[column].chars());
  }
  /// Of an integer or a bit.
  [[nodiscard]] std::int64_t number(std::size_t column) const { return (*this)[column].integer(); }
  [[nodiscard]] Moment lsn(std::size_t column) const { return Moment::of_lsn(text(column)); }
};

struct DatabaseFacts {
  std::string name;
  std::string user;
  bool has_cdc = false;
  bool has_tracking = false;
  bool allows_snapshots = false;
  std::int64_t code_page = 0;
  /// A hash of the GUID that a restore to an earlier point replaces; 0 if the server does not show it.
  std::uint64_t recovery_fork = 0;
};

/// A connection to one database of a SQL Server.
class Server {
 public:
  static Result<Server> open(const std::string& connection, const StopSignal& stop);

  odbc::Connection& connection() { return connection_; }
  [[nodiscard]] const DatabaseFacts& database() const { return database_; }

  /// The rows hold until the next call.
  Result<std::vector<Answer>> ask(std::string_view sql, std::initializer_list<Value> parameters = {});
  /// For a statement that always gives one row.
  Result<Answer> ask_one(std::string_view sql, std::initializer_list<Value> parameters = {});

  /// Statements see one state of the database, that at the first read, until `end_snapshot`.
  Status begin_snapshot();
  Status end_snapshot();
  /// Gives the error if the database refuses SNAPSHOT isolation, which `purpose` needs.
  [[nodiscard]] Status require_snapshots(std::string_view purpose) const;
  /// The LSN of the last log record, which the capture job may be far from.
  Result<Moment> end_of_log();

  /// Makes an error transient if a lock or a change of a table's definition caused it, and adds a remedy to a refusal.
  [[nodiscard]] Error explained(Error error) const;

 private:
  explicit Server(odbc::Connection connection) : connection_(std::move(connection)) {}

  odbc::Connection connection_;
  DatabaseFacts database_;
  std::unique_ptr<ValuePool> answers_ = std::make_unique<ValuePool>();
};

/// In square brackets, so any text is just a name.
std::string bracketed(std::string_view name);
std::string bracketed(const sql::TableName& name);

}  // namespace penstock::sqlserver
