#include "connectors/sqlserver/server.hpp"

#include <fmt/core.h>

#include "clients/odbc/errors.hpp"
#include "core/bytes.hpp"

namespace penstock::sqlserver {
namespace {

constexpr const char* database_facts = R"(
  SELECT name, USER_NAME() AS user_name, is_cdc_enabled, CHANGE_TRACKING_CURRENT_VERSION() AS version,
    snapshot_isolation_state, CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int) AS code_page
  FROM sys.databases WHERE name = DB_NAME())";

constexpr const char* recovery_fork =
    "SELECT CAST(recovery_fork_guid AS char(36)) AS fork FROM sys.database_recovery_status WHERE database_id = DB_ID()";

// The server's error numbers.
constexpr int no_such_column = 207;
constexpr int no_such_object = 208;
constexpr int object_denied = 229;
constexpr int column_denied = 230;
constexpr int lock_timed_out = 1222;
constexpr int altered_during_snapshot = 3961;

}  // namespace

Result<Server> Server::open(const std::string& connection, const StopSignal& stop) {
  Server server(PENSTOCK_TRY(odbc::Connection::open(connection, stop)));
  if (server.connection_.vendor() != odbc::Vendor::sqlserver)
    return config_error("`connection` leads to " + server.connection_.product(), "use the `odbc` source for it");
  const Answer facts = PENSTOCK_TRY(server.ask_one(database_facts));
  server.database_ = {facts.text(0),     facts.text(1),        facts.number(2) != 0,
                      !facts.is_null(3), facts.number(4) == 1, facts.number(5)};
  // Once is enough, since a restore ends every session. Azure SQL Database may lack the view.
  const Result<std::vector<Answer>> forks = server.ask(recovery_fork);
  if (!forks.ok() && forks.error().kind == Error::Kind::transient) return forks.error();
  if (forks.ok() && !forks->empty() && !forks->front().is_null(0))
    server.database_.recovery_fork = bytes::hash(forks->front().text(0));
  return server;
}

Result<std::vector<Answer>> Server::ask(std::string_view sql, std::initializer_list<Value> parameters) {
  answers_->reset();
  std::vector<Answer> answers;
  for (const Value row : PENSTOCK_TRY(connection_.select(sql, parameters, *answers_))) answers.push_back({row});
  return answers;
}

Result<Answer> Server::ask_one(std::string_view sql, std::initializer_list<Value> parameters) {
  const std::vector<Answer> answers = PENSTOCK_TRY(ask(sql, parameters));
  if (answers.empty()) return fatal_error("the server gave no row for `" + std::string(sql) + "`");
  return answers.front();
}

Status Server::begin_snapshot() {
  PENSTOCK_TRY(connection_.execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT"));
  return connection_.begin();
}

Status Server::end_snapshot() {
  PENSTOCK_TRY(connection_.end(/*commits=*/true));
  return connection_.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
}

Status Server::require_snapshots(std::string_view purpose) const {
  if (database_.allows_snapshots) return {};
  return config_error(
      fmt::format("{} needs snapshot isolation, which the database does not allow", purpose),
      fmt::format("run `ALTER DATABASE {} SET ALLOW_SNAPSHOT_ISOLATION ON`", bracketed(database_.name)));
}

Result<Moment> Server::end_of_log() {
  const Result<std::vector<Answer>> rows = ask("SELECT log_end_lsn FROM sys.dm_db_log_stats(DB_ID())");
  if (!rows.ok() && rows.error().kind == Error::Kind::transient) return rows.error();
  if (rows.ok() && !rows->empty()) {
    if (const std::optional<Moment> lsn = Moment::parse_lsn(rows->front().text(0))) return *lsn;
  }
  return config_error("cannot find the end of the log" + (rows.ok() ? "" : ": " + rows.error().message),
                      fmt::format("connect to the primary replica, and run `GRANT VIEW DATABASE STATE TO {}`",
                                  bracketed(database_.user)));
}

Error Server::explained(Error error) const {
  const auto is_any = [&](auto... codes) { return (odbc::has_code(error, codes) || ...); };
  if (is_any(no_such_column, no_such_object, lock_timed_out, altered_during_snapshot))
    error.kind = Error::Kind::transient;
  if (is_any(object_denied, column_denied) && error.remedy.empty())
    return config_error(error.message, "`penstock doctor` gives the GRANT that is needed");
  return error;
}

std::string bracketed(std::string_view name) {
  std::string text = "[";
  for (const char byte : name) text.append(byte == ']' ? 2 : 1, byte);
  return text + "]";
}

std::string bracketed(const sql::TableName& name) { return bracketed(name.schema) + "." + bracketed(name.name); }

}  // namespace penstock::sqlserver
