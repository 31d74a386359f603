#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/sqlserver/bookmark.hpp"
#include "connectors/sqlserver/server.hpp"
#include "connectors/sqlserver/settings.hpp"
#include "core/schema.hpp"

namespace penstock::sqlserver {

struct CapturedColumn {
  /// What a change table holds of its values.
  enum class Carried : std::uint8_t {
    always,
    if_changed,  ///< A `(max)` type or `xml`: in an update's old row only if the update changed it.
    if_new,      ///< `text`, `ntext` and `image`: in no old row.
    never,       ///< A computed column.
  };

  std::string name;
  std::size_t ordinal = 0;  ///< In the update mask, from 1.
  Carried carried = Carried::always;
  bool nullable = true;
};

/// The columns that a capture has and that its table still has.
struct Layout {
  sql::TableName table;
  std::vector<CapturedColumn> columns;
  std::vector<std::string> key;
  Breadth breadth;
  std::vector<std::string> left_out;  ///< Columns of the table that the capture lacks.
  /// Columns whose text the capture job passes through another code page, the database's.
  std::vector<std::string> recoded;
  /// Whether the rows that sort after a key are those that the server finds greater than it as a parameter.
  bool can_seek_key = true;

  [[nodiscard]] std::vector<std::string> names() const;
  /// Given the columns of a result that has these.
  [[nodiscard]] TableSchema schema(std::span<const odbc::ResultColumn> result) const;
};

/// A capture instance, or the change tracking of a table.
struct Capture {
  /// Where one begins that cannot be read yet.
  static constexpr Moment not_begun{UINT64_MAX, UINT64_MAX};

  std::string instance;
  std::int64_t id = 0;  ///< Of the change table.
  Moment begins_after;  ///< It has all changes after this.
  std::shared_ptr<const Layout> layout;
};

struct SourceTable {
  sql::TableName name;
  std::int64_t id = 0;
  /// Differs once it has lost its rows with no change to show for it.
  std::uint64_t incarnation = 0;
  std::vector<Capture> captures;  ///< One or two, the oldest first.

  /// The newest that has all changes after `moment`, if any has.
  [[nodiscard]] const Capture* capture_after(Moment moment) const;
};

/// The captured tables that the settings select.
struct Survey {
  Moment latest;                    ///< Changes up to here can be read.
  std::uint64_t recovery_fork = 0;  ///< As in DatabaseFacts.
  std::vector<SourceTable> tables;
  std::vector<sql::TableName> uncaptured;  ///< Tables that a pattern fits too.
  std::vector<Error> problems;             ///< Each keeps the source from running.
};

/// Takes surveys, and asks again only for what may have changed.
class Surveyor {
 public:
  /// Both must outlive it.
  Surveyor(Server& server, const Settings& settings) : server_(server), settings_(settings) {}

  Result<Survey> take();
  /// `Capture::begins_after` as it is now, by `Capture::id`.
  Result<std::map<std::int64_t, Moment>> beginnings();
  /// Says that the table's changes are not recorded, with the SQL that starts it.
  [[nodiscard]] Error not_captured(const sql::TableName& table) const;

 private:
  struct Listed {
    SourceTable table;
    Timestamp altered;
  };

  Result<std::map<sql::TableName, Listed>> list_captured();
  Status choose(const std::map<sql::TableName, Listed>& captured);
  Result<Layout> describe(const SourceTable& table, const Capture& capture);

  Server& server_;
  const Settings& settings_;
  std::optional<std::vector<sql::TableName>> chosen_among_;
  std::vector<sql::TableName> chosen_;
  std::map<std::int64_t, std::pair<Timestamp, std::shared_ptr<const Layout>>> layouts_;
};

/// Says, with the SQL that mends it, if the database cannot serve the mode.
std::vector<Error> database_problems(const Server& server, const Settings& settings);
inline Status refuse_any(std::span<const Error> problems) { return problems.empty() ? Status() : problems.front(); }

}  // namespace penstock::sqlserver
