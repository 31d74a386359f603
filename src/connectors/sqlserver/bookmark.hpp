#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "connectors/sqlserver/moment.hpp"
#include "core/result.hpp"
#include "sql/table_name.hpp"

namespace penstock::sqlserver {

/// What a table still needs before its changes are read.
enum class Need : std::uint8_t { nothing, schema, copy, truncate_and_copy };

/// Sums up a table's captured columns. When it grows, rows may have values that no change has carried.
struct Breadth {
  std::uint64_t last_id = 0;
  std::uint64_t count = 0;

  [[nodiscard]] bool exceeds(const Breadth& other) const { return last_id > other.last_id || count > other.count; }
  bool operator==(const Breadth&) const = default;
};

struct TableState {
  std::uint64_t incarnation = 0;  ///< As in SourceTable.
  Breadth breadth;
  std::uint64_t request = 0;  ///< The number of the last request for a snapshot that was taken up.
  Moment after;               ///< Its copy holds the changes up to here, so they are not sent.
  Need need = Need::nothing;
  std::string scan;  ///< How far its copy has come.

  bool operator==(const TableState&) const = default;
};

/// All that a source in a change mode needs in order to go on. It travels with the records, so it is never ahead of
/// them.
struct Bookmark {
  bool is_tracking = false;
  Moment through;                     ///< The changes up to here have been sent.
  std::optional<ChangePlace> inside;  ///< The last one sent of the next transaction.
  std::uint64_t recovery_fork = 0;    ///< As in DatabaseFacts. Its moments mean nothing on another.
  /// By a hash of their names, since a bookmark is stored with each write.
  std::map<std::uint64_t, TableState> tables;

  static std::uint64_t key_of(const sql::TableName& name);
  /// Requires a table that it has.
  [[nodiscard]] const TableState& state_of(const sql::TableName& name) const { return tables.at(key_of(name)); }
  TableState& state_of(const sql::TableName& name) { return tables.at(key_of(name)); }
  /// The table's changes after this are still to be sent.
  [[nodiscard]] Moment reached_by(const sql::TableName& name) const { return std::max(through, state_of(name).after); }
  /// False if either is not known.
  [[nodiscard]] bool is_off_fork(std::uint64_t fork) const {
    return recovery_fork != 0 && fork != 0 && fork != recovery_fork;
  }

  [[nodiscard]] std::string packed() const;
  static Result<Bookmark> unpack(std::string_view bytes);

  bool operator==(const Bookmark&) const = default;
};

}  // namespace penstock::sqlserver
