#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/postgres/capture_state.hpp"

namespace penstock::postgres {

struct Slot {
  bool is_for_us = false;  ///< It is of this database, and decodes with pgoutput.
  bool is_lost = false;
  std::int64_t holder = 0;  ///< The process that is reading it.
  Lsn confirmed = 0;        ///< 0 while it is being created.
  std::uint64_t retained_bytes = 0;
  /// How much more log may be written before the server gives the slot up; nothing if it never does.
  std::optional<std::int64_t> headroom_bytes;
};

/// Nothing if there is none of that name.
Result<std::optional<Slot>> read_slot(Connection& connection, const std::string& name);
/// How far the log is on disk, or on a standby replayed.
Result<Lsn> current_lsn(Connection& connection);
/// The same, after a moment's wait for commits that were not made to wait for the disk.
Result<Lsn> settled_lsn(Connection& connection, const StopSignal& stop);
/// Differs once any transaction has ended that wrote, be it rows or the catalogue.
Result<std::string> commit_stamp(Connection& connection);
std::string sql_to_drop_slot(const std::string& name);

// These take a replication connection.

/// Which cluster this is, and which branch of its history.
struct Identity {
  std::string system_id;
  std::uint64_t timeline = 0;
};
Result<Identity> identify(Connection& replication);

/// Why the changes after `position` cannot all be had; nothing if they can.
Result<std::optional<std::string>> find_gap(Connection& replication, const Identity& identity,
                                            const std::optional<Slot>& slot, const SlotState& saved, Lsn position);

/// The database as it was at one place in the log. It lasts until its connection is used again.
struct ExportedSnapshot {
  std::string name;
  Lsn lsn = 0;
};
/// Both wait until the transactions that are running have ended.
Result<ExportedSnapshot> create_slot(Connection& replication, const std::string& name);
Result<ExportedSnapshot> export_snapshot(Connection& replication);

}  // namespace penstock::postgres
