#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clients/odbc/errors.hpp"
#include "sql/reading/connecting.hpp"
#include "sql/reading/polling.hpp"
#include "sql/reading/scan.hpp"
#include "sql/reading/writers.hpp"
#include "sql/table_name.hpp"

namespace penstock::sql {

/// What is polled: a query, or one table. Its settings must outlive it.
class Subject {
 public:
  enum class Manner : std::uint8_t {
    incremental,
    repeated,  ///< Each poll reads all of it.
    copied,    ///< All of it is read once.
  };
  struct Outline {
    Manner manner = Manner::incremental;
    std::vector<std::string> offset_columns;
    /// A bookmark fits only for as long as this stays the same.
    std::string fingerprint;
    /// Its rows stay the same for as long as a `CommitWatch` has no news.
    bool changes_only_by_commits = false;
  };

  virtual ~Subject() = default;

  [[nodiscard]] virtual std::string partition() const = 0;
  /// For people, as in `table "orders"`.
  [[nodiscard]] virtual std::string label() const = 0;
  [[nodiscard]] Error blamed_for(const Error& error) const {
    return odbc::without_values(error, "the database refused a value",
                                "check `initialOffset`, and run the SQL by hand to see which value it is")
        .within(label());
  }
  /// Empty for a query.
  [[nodiscard]] virtual TableName table() const { return {}; }

  /// Looks at it as it now is, which the functions below require.
  virtual Result<Outline> inspect(odbc::Connection& connection) = 0;
  /// For `scan`: the greatest offset so far. Empty if there is nothing to read.
  virtual Result<std::string> find_ceiling(odbc::Connection& connection, std::string_view bookmark) = 0;
  /// Fails if nothing but `delay` can keep a late row from being skipped.
  virtual Result<Sight> sight(odbc::Connection& connection, std::string_view bookmark) = 0;
  /// The rows of `scan` in any order, with perhaps no columns but their offsets.
  virtual Result<std::unique_ptr<Scan>> scan_offsets(odbc::Connection& connection, std::string_view bookmark,
                                                     std::string_view ceiling) = 0;
  /// The `checksum_of` those offsets.
  virtual Result<std::string> checksum(odbc::Connection& connection, std::string_view bookmark,
                                       std::string_view ceiling) = 0;
  /// An empty ceiling is none.
  virtual Result<std::unique_ptr<Scan>> scan(odbc::Connection& connection, std::string_view bookmark,
                                             std::string_view ceiling, std::optional<std::size_t> most_rows) = 0;
  [[nodiscard]] virtual Result<TableSchema> schema_of(std::span<const odbc::ResultColumn> columns) const = 0;
};

std::unique_ptr<Subject> query_subject(const PollingSettings& settings);
std::unique_ptr<Subject> table_subject(const PollingSettings& settings, TableName table);

/// The query, or the tables that the settings now name.
Result<std::vector<std::unique_ptr<Subject>>> find_subjects(const PollingSettings& settings,
                                                            odbc::Connection& connection);

/// Applies `onNullOffset` to rows that were found to have one. It warns only once for each `has_warned`.
Status meet_null_offsets(const PollingSettings& settings, const Subject& subject, std::string_view column,
                         bool& has_warned);

}  // namespace penstock::sql
