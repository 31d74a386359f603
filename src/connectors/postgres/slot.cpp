#include "connectors/postgres/slot.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view log_end =
    "CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_flush_lsn() END";

/// Where the server's history left `timeline`; 0 if it never was on it.
Result<Lsn> end_of_timeline(Connection& replication, const Identity& identity, std::uint64_t timeline) {
  if (identity.timeline < timeline) return Lsn{0};
  const Rows history = PENSTOCK_TRY(replication.run(fmt::format("TIMELINE_HISTORY {}", identity.timeline)));
  for (const std::string& line : split(history.front()[1], '\n')) {
    const std::vector<std::string> fields = split(line, '\t');
    if (fields.size() >= 2 && parse_number<std::uint64_t>(fields[0]) == timeline) return parse_lsn(fields[1]);
  }
  return Lsn{0};
}

Result<ExportedSnapshot> run_creation(Connection& replication, const std::string& command) {
  const Result<Rows> rows = replication.run(command);
  if (rows.ok()) return ExportedSnapshot{rows->front().text(2), parse_lsn(rows->front()[1])};
  Error error = rows.error().within("cannot create a replication slot");
  if (replication.sqlstate() == "53400")
    error.remedy = "drop a slot that nothing reads, or raise max_replication_slots";
  return error;
}

}  // namespace

Result<std::optional<Slot>> read_slot(Connection& connection, const std::string& name) {
  const Rows rows = PENSTOCK_TRY(connection.run(fmt::format(R"(
    SELECT database = current_database() AND plugin = 'pgoutput',
           wal_status = 'lost' OR to_jsonb(s)->>'conflicting' = 'true' OR to_jsonb(s)->>'invalidation_reason' IS NOT NULL,
           active_pid, confirmed_flush_lsn, greatest({} - restart_lsn, 0), safe_wal_size
    FROM pg_catalog.pg_replication_slots s WHERE slot_name = $1)",
                                                            log_end),
                                                {name}));
  if (rows.empty()) return std::optional<Slot>();
  const Rows::Row row = rows.front();
  return std::optional(Slot{row.flag(0), row.flag(1), row.number(2), parse_lsn(row[3]),
                            static_cast<std::uint64_t>(row.number(4)), parse_number<std::int64_t>(row[5])});
}

Result<Lsn> current_lsn(Connection& connection) {
  return parse_lsn(PENSTOCK_TRY(connection.run(fmt::format("SELECT {}", log_end))).front()[0]);
}

Result<Lsn> settled_lsn(Connection& connection, const StopSignal& stop) {
  const Rows rows = PENSTOCK_TRY(connection.run(R"(
    SELECT CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() END, setting
    FROM pg_catalog.pg_settings WHERE name = 'wal_writer_delay')"));
  // Such a commit is on disk within three of these delays. Other records may stay in memory for longer.
  const auto deadline = std::chrono::steady_clock::now() + 3 * std::chrono::milliseconds(rows.front().number(1));
  while (true) {
    const Lsn flushed = PENSTOCK_TRY(current_lsn(connection));
    if (flushed >= parse_lsn(rows.front()[0]) || std::chrono::steady_clock::now() > deadline || !stop.sleep_for(10ms))
      return flushed;
  }
}

Result<std::string> commit_stamp(Connection& connection) {
  // A standby's snapshot lists no open transactions, and so stays the same when most of them end.
  const Rows rows = PENSTOCK_TRY(connection.run(
      "SELECT concat(pg_current_snapshot(), ' ', CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() END)"));
  return rows.front().text(0);
}

std::string sql_to_drop_slot(const std::string& name) {
  return "SELECT pg_drop_replication_slot(" + literal(name) + ")";
}

Result<Identity> identify(Connection& replication) {
  const Rows rows = PENSTOCK_TRY(replication.run("IDENTIFY_SYSTEM"));
  return Identity{rows.front().text(0), static_cast<std::uint64_t>(rows.front().number(1))};
}

Result<std::optional<std::string>> find_gap(Connection& replication, const Identity& identity,
                                            const std::optional<Slot>& slot, const SlotState& saved, Lsn position) {
  const auto gap = [](std::string reason) { return std::optional(std::move(reason)); };
  if (identity.system_id != saved.system_id) return gap("this is another cluster than the one that was being read");
  if (identity.timeline != saved.timeline &&
      PENSTOCK_TRY(end_of_timeline(replication, identity, saved.timeline)) < position)
    return gap("the server was promoted or restored from before changes that were delivered");
  if (!slot) return gap("it no longer exists");
  if (slot->is_lost) return gap("the server gave it up, as it does past max_slot_wal_keep_size");
  if (slot->confirmed > position || slot->confirmed == 0)
    return gap("it was created again or read by another program, and now starts at " + lsn_text(slot->confirmed));
  if (PENSTOCK_TRY(current_lsn(replication)) < position)
    return gap("the server's log ends before changes that were delivered");
  return std::optional<std::string>();
}

Result<ExportedSnapshot> create_slot(Connection& replication, const std::string& name) {
  const bool can_fail_over =
      replication.version() >= 170'000 && !PENSTOCK_TRY(replication.run("SELECT pg_is_in_recovery()")).front().flag(0);
  return run_creation(replication, fmt::format("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput {}", identifier(name),
                                               can_fail_over ? "(SNAPSHOT 'export', FAILOVER)" : "EXPORT_SNAPSHOT"));
}

Result<ExportedSnapshot> export_snapshot(Connection& replication) {
  return run_creation(
      replication,
      fmt::format("CREATE_REPLICATION_SLOT penstock_snapshot_{} TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT",
                  replication.backend_id()));
}

}  // namespace penstock::postgres
