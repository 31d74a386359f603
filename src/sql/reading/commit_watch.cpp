#include "sql/reading/commit_watch.hpp"

#include <utility>

#include "sql/reading/offsets.hpp"

namespace penstock::sql {
namespace {

/// Its answer differs after any commit of another session, be it of rows or of the catalogue.
std::string_view stamp_query(odbc::Vendor vendor) {
  switch (vendor) {
    case odbc::Vendor::postgresql:
      // A standby's snapshot lists no open transactions, and so stays the same when most of them end.
      return "SELECT concat(txid_current_snapshot(), ' ', "
             "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() END) AS stamp";
    case odbc::Vendor::sqlite: return "SELECT data_version + 0 AS stamp FROM pragma_data_version";
    default: return {};
  }
}

}  // namespace

bool CommitWatch::works_for(odbc::Vendor vendor) { return !stamp_query(vendor).empty(); }

Result<bool> CommitWatch::has_news(odbc::Connection& connection) {
  if (!works_for(connection.vendor())) return true;
  ValuePool values;
  const Result<std::vector<Value>> rows = connection.select(stamp_query(connection.vendor()), {}, values);
  if (!rows.ok() && rows.error().kind == Error::Kind::transient) return rows.error();
  // A server that only resembles PostgreSQL may lack the function.
  if (!rows.ok() || rows->empty()) return true;
  const std::string stamp = pack_values(rows->front().items());
  return std::exchange(stamp_, stamp) != stamp;
}

}  // namespace penstock::sql
