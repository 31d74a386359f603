#include "connectors/sqlserver/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/bytes.hpp"
#include "core/text.hpp"
#include "sql/reading/catalog.hpp"

namespace penstock::sqlserver {
namespace {

using Carried = CapturedColumn::Carried;

constexpr const char* latest_lsn = "SELECT sys.fn_cdc_get_max_lsn() AS lsn";
// Without a FROM it would not begin the driver's implicit transaction.
constexpr const char* latest_version =
    "SELECT CHANGE_TRACKING_CURRENT_VERSION() AS version FROM sys.databases WHERE name = DB_NAME()";

constexpr const char* list_instances = R"(
  SELECT s.name AS schema_name, t.name, t.object_id AS table_id, t.modify_date, c.object_id, c.start_lsn, c.capture_instance
  FROM cdc.change_tables AS c JOIN sys.tables AS t ON t.object_id = c.source_object_id
    JOIN sys.schemas AS s ON s.schema_id = t.schema_id
  ORDER BY c.create_date, c.start_lsn)";

constexpr const char* list_tracked = R"(
  SELECT s.name AS schema_name, t.name, t.object_id, t.modify_date, c.begin_version,
    CHANGE_TRACKING_MIN_VALID_VERSION(t.object_id) AS min_version
  FROM sys.change_tracking_tables AS c JOIN sys.tables AS t ON t.object_id = c.object_id
    JOIN sys.schemas AS s ON s.schema_id = t.schema_id)";

constexpr const char* list_columns = R"(
  SELECT name, column_id, system_type_id, max_length, is_nullable, is_computed, default_object_id,
    CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS int) AS code_page
  FROM sys.columns WHERE object_id = ? ORDER BY column_id)";

constexpr const char* list_key = R"(
  SELECT k.column_id
  FROM sys.indexes AS i JOIN sys.index_columns AS k ON k.object_id = i.object_id AND k.index_id = i.index_id
  WHERE i.object_id = ? AND i.is_primary_key = 1 AND k.key_ordinal > 0 ORDER BY k.key_ordinal)";

constexpr const char* list_captured_columns =
    "SELECT column_id, column_ordinal FROM cdc.captured_columns WHERE object_id = ?";

/// A row of `list_columns`.
class ListedColumn {
 public:
  explicit ListedColumn(Answer row) : row_(row) {}

  [[nodiscard]] std::string name() const { return row_.text(0); }
  [[nodiscard]] std::int64_t id() const { return row_.number(1); }
  [[nodiscard]] bool is_nullable() const { return row_.number(4) != 0; }

  [[nodiscard]] Carried carried() const {
    if (is_computed()) return Carried::never;
    if (is_any(image, text, ntext)) return Carried::if_new;
    return row_.number(3) == -1 ? Carried::if_changed : Carried::always;
  }

  /// Whether adding it may have given values to the rows that were there.
  [[nodiscard]] bool fills_old_rows() const { return !is_nullable() || is_computed() || row_.number(6) != 0; }

  /// A parameter for narrow text passes through the database's code page.
  [[nodiscard]] bool sorts_as_its_parameter(std::int64_t code_page) const {
    return !is_any(variant) && fits_code_page(code_page);
  }

  [[nodiscard]] bool fits_code_page(std::int64_t code_page) const {
    constexpr std::int64_t utf8 = 65001;
    return !is_any(character, varchar, text) || code_page == utf8 || code_page == row_.number(7);
  }

 private:
  enum SystemType : std::uint8_t { image = 34, text = 35, variant = 98, ntext = 99, varchar = 167, character = 175 };

  [[nodiscard]] bool is_any(auto... types) const { return ((row_.number(2) == types) || ...); }
  [[nodiscard]] bool is_computed() const { return row_.number(5) != 0; }

  Answer row_;
};

Error would_be_recoded(const Layout& layout) {
  return config_error(
      fmt::format(
          "change data capture may spoil text outside ASCII in {}, since the database has another code page: {}",
          layout.table.label(), join(layout.recoded, ", ")),
      "make those columns nvarchar, or use `mode: tracking`; if they hold only ASCII, set `otherCodePages: accept`");
}

std::string literal(std::string_view text) {
  std::string made = "N'";
  for (const char byte : text) made.append(byte == '\'' ? 2 : 1, byte);
  return made + "'";
}

bool is_named_outright(const sql::TableName& table, std::span<const std::string> patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return !sql::has_wildcard(pattern) && sql::names_table(pattern, table);
  });
}

}  // namespace

std::vector<std::string> Layout::names() const {
  std::vector<std::string> all(columns.size());
  std::ranges::transform(columns, all.begin(), &CapturedColumn::name);
  return all;
}

TableSchema Layout::schema(std::span<const odbc::ResultColumn> result) const {
  // A change table or an outer join allows nulls everywhere.
  std::vector<odbc::ResultColumn> own(result.begin(), result.end());
  for (std::size_t index = 0; index < own.size(); ++index) own[index].nullable = columns[index].nullable;
  return sql::schema_of(own, table, key);
}

const Capture* SourceTable::capture_after(Moment moment) const {
  for (const Capture& capture : captures | std::views::reverse) {
    if (capture.begins_after <= moment) return &capture;
  }
  return nullptr;
}

Result<Survey> Surveyor::take() {
  Survey survey{.recovery_fork = server_.database().recovery_fork};
  // First, so that the rest knows of every capture and every change of columns up to then.
  const Answer latest = PENSTOCK_TRY(server_.ask_one(settings_.is_tracking() ? latest_version : latest_lsn));
  survey.latest = settings_.is_tracking() ? Moment::of_version(latest.number(0)) : latest.lsn(0);
  std::map<sql::TableName, Listed> captured = PENSTOCK_TRY(list_captured());
  PENSTOCK_TRY(choose(captured));

  auto known = std::exchange(layouts_, {});
  for (const sql::TableName& name : chosen_) {
    if (!captured.contains(name)) {
      survey.uncaptured.push_back(name);
      if (is_named_outright(name, settings_.tables)) survey.problems.push_back(not_captured(name));
      continue;
    }
    auto& [table, altered] = captured.at(name);
    for (Capture& capture : table.captures) {
      auto& [described, layout] = layouts_[capture.id] = known[capture.id];
      if (!layout || described != altered || layout->table != name) {
        layout = std::make_shared<const Layout>(PENSTOCK_TRY(describe(table, capture)));
        described = altered;
      }
      capture.layout = layout;
    }
    if (const Layout& newest = *table.captures.back().layout;
        !newest.recoded.empty() && settings_.other_code_pages == "refuse")
      survey.problems.push_back(would_be_recoded(newest));
    survey.tables.push_back(std::move(table));
  }
  if (survey.tables.empty() && survey.problems.empty()) survey.problems.push_back(not_captured(chosen_.front()));
  return survey;
}

Result<std::map<std::int64_t, Moment>> Surveyor::beginnings() {
  std::map<std::int64_t, Moment> all;
  for (const auto& [name, listed] : PENSTOCK_TRY(list_captured())) {
    for (const Capture& capture : listed.table.captures) all[capture.id] = capture.begins_after;
  }
  return all;
}

Result<std::map<sql::TableName, Surveyor::Listed>> Surveyor::list_captured() {
  std::map<sql::TableName, Listed> captured;
  for (const Answer row : PENSTOCK_TRY(server_.ask(settings_.is_tracking() ? list_tracked : list_instances))) {
    const sql::TableName name{row.text(0), row.text(1)};
    const std::int64_t id = row.number(2);
    auto& [table, altered] = captured[name];
    altered = row[3].timestamp();
    table.name = name;
    table.id = id;
    // TRUNCATE starts a table's tracking again. A table with a capture instance cannot be truncated.
    table.incarnation = bytes::hash(fmt::format("{} {}", id, settings_.is_tracking() ? row.number(4) : 0));
    // The server gives null to a user who lacks rights, and for an instance that the capture job has not seen yet.
    if (settings_.is_tracking()) {
      table.captures.push_back({"", id, row.is_null(5) ? Capture::not_begun : Moment::of_version(row.number(5))});
    } else {
      table.captures.push_back(
          {row.text(6), row.number(4), row.is_null(5) ? Capture::not_begun : row.lsn(5).previous()});
    }
  }
  return captured;
}

Status Surveyor::choose(const std::map<sql::TableName, Listed>& captured) {
  const auto keys = captured | std::views::keys;
  std::vector names(keys.begin(), keys.end());
  if (chosen_among_ == names) return {};
  chosen_ = PENSTOCK_TRY(sql::choose_tables(PENSTOCK_TRY(sql::list_tables(server_.connection())), settings_.tables,
                                            settings_.excluded_tables));
  chosen_among_ = std::move(names);
  return {};
}

Result<Layout> Surveyor::describe(const SourceTable& table, const Capture& capture) {
  const bool is_tracking = settings_.is_tracking();
  std::map<std::int64_t, std::size_t> ordinals;
  if (!is_tracking) {
    for (const Answer row : PENSTOCK_TRY(server_.ask(list_captured_columns, {Value::of_integer(capture.id)})))
      ordinals[row.number(0)] = static_cast<std::size_t>(row.number(1));
  }

  Layout layout{table.name};
  std::map<std::int64_t, std::pair<std::string, bool>> whole_columns;
  for (const Answer row : PENSTOCK_TRY(server_.ask(list_columns, {Value::of_integer(table.id)}))) {
    const ListedColumn listed(row);
    const std::int64_t id = listed.id();
    if (!is_tracking && !ordinals.contains(id)) {
      layout.left_out.push_back(listed.name());
      continue;
    }
    const CapturedColumn column{listed.name(), ordinals[id], is_tracking ? Carried::always : listed.carried(),
                                listed.is_nullable()};
    if (column.carried == Carried::never && settings_.computed_columns == "omit") continue;
    layout.columns.push_back(column);
    if (column.carried != Carried::never) {
      whole_columns[id] = {column.name, listed.sorts_as_its_parameter(server_.database().code_page)};
      if (!is_tracking && !listed.fits_code_page(server_.database().code_page)) layout.recoded.push_back(column.name);
    }
    // Tracking sees a new column at once.
    if (!is_tracking || listed.fills_old_rows())
      layout.breadth = {static_cast<std::uint64_t>(id), layout.breadth.count + 1};
  }

  for (const Answer row : PENSTOCK_TRY(server_.ask(list_key, {Value::of_integer(table.id)}))) {
    if (!whole_columns.contains(row.number(0))) {
      // Without all of it, a row is known only by its other values.
      layout.key.clear();
      break;
    }
    const auto& [name, can_seek] = whole_columns.at(row.number(0));
    layout.key.push_back(name);
    layout.can_seek_key = layout.can_seek_key && can_seek;
  }
  if (layout.columns.empty()) return transient_error(table.name.label() + " has none of its captured columns");
  return layout;
}

Error Surveyor::not_captured(const sql::TableName& table) const {
  if (settings_.is_tracking()) {
    return config_error(
        table.label() + " has no change tracking that this user can see",
        fmt::format("run `ALTER TABLE {} ENABLE CHANGE_TRACKING`, which needs a primary key", bracketed(table)));
  }
  return config_error(
      table.label() + " has no capture instance",
      fmt::format("run `EXEC sys.sp_cdc_enable_table @source_schema = {}, @source_name = {}, @role_name = NULL`",
                  literal(table.schema), literal(table.name)));
}

std::vector<Error> database_problems(const Server& server, const Settings& settings) {
  const DatabaseFacts& database = server.database();
  std::vector<Error> problems;
  if (!settings.is_tracking()) {
    if (!database.has_cdc) {
      problems.push_back(config_error("change data capture is off in the database " + quoted(database.name),
                                      "run `EXEC sys.sp_cdc_enable_db` there, or set `database`"));
    }
    return problems;
  }
  if (!database.has_tracking) {
    problems.push_back(config_error(
        "change tracking is off in the database " + quoted(database.name),
        fmt::format("run `ALTER DATABASE {} SET CHANGE_TRACKING = ON`, or set `database`", bracketed(database.name))));
  }
  if (const Status status = server.require_snapshots("change tracking"); !status.ok())
    problems.push_back(status.error());
  return problems;
}

}  // namespace penstock::sqlserver
