#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>

#include "sql/reading/scan.hpp"
#include "sql/table_name.hpp"

// A row may commit after one with a higher offset. These tell when none below a ceiling still can, and take no lock.
// An empty table's name stands for a query.
namespace penstock::sql {

/// How a server shows work that is not yet committed.
enum class Sight : std::uint8_t {
  needless,      ///< Rows commit in the order of their offsets.
  clock_only,    ///< The same, but more rows may yet take the offset of the last.
  transactions,  ///< By `open_transactions`.
  dirty_reads,   ///< By `uncommitted_offsets`.
};

/// Names for uncommitted work. Once a look lacks a name, the work that had it before that look has ended.
using Writers = std::set<std::string>;

/// The offsets between a bookmark and a ceiling, as the session now sees them.
struct NewOffsets {
  /// Made by the server, which is quicker than a scan. Empty if it makes none.
  std::function<Result<std::string>()> checksum;
  std::function<Result<std::unique_ptr<Scan>>()> scan;
};

inline bool is_clock(const odbc::ResultColumn& column) {
  return column.type.kind == DeclaredType::Kind::timestamp || column.type.kind == DeclaredType::Kind::zoned_timestamp;
}

/// Fails if it shows none.
Result<Sight> sight_of(odbc::Connection& connection, const TableName& table);
/// The refusal to poll with no `delay`.
Error cannot_see_writers(const std::string& reason, const std::string& own_remedy = {});

/// Those that may have written to the table.
Result<Writers> open_transactions(odbc::Connection& connection, const TableName& table);
/// Names the groups of offsets in which a dirty read and a committed one differ. Leaves the session reading committed
/// rows.
Result<Writers> uncommitted_offsets(odbc::Connection& connection, const NewOffsets& offsets);

}  // namespace penstock::sql
