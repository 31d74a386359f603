#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "sql/reading/catalog.hpp"
#include "sql/reading/commit_watch.hpp"
#include "sql/reading/subject.hpp"
#include "sql/reading/table_scan.hpp"
#include "state/packing.hpp"

namespace penstock::sql {
namespace {

/// The first that names the table.
template <class T>
T setting_for(const TableName& table, const std::vector<Named<T>>& given, const T& otherwise) {
  const auto own = std::ranges::find_if(given, [&](const Named<T>& each) { return names_table(each.names[0], table); });
  return own == given.end() ? otherwise : own->value;
}

/// An offset still fits a column that was only widened.
std::string_view family_of(DeclaredType::Kind kind) {
  using enum DeclaredType::Kind;
  switch (kind) {
    case character:
    case varchar: return "text";
    case varbinary: return "bytes";
    case date:
    case time:
    case timestamp: return "time";
    case zoned_timestamp: return "instant";
    default: return "number";
  }
}

/// What only a PostgreSQL table may have.
struct Peculiarities {
  /// It gives the rows of those that inherit from it too, to which its key does not extend.
  bool has_heirs = false;
  bool has_row_security = false;
};

Result<Peculiarities> peculiarities_of(odbc::Connection& connection, const TableName& table) {
  if (connection.vendor() != odbc::Vendor::postgresql) return Peculiarities();
  ValuePool values;
  const std::string name = connection.identifier(table.schema, table.name);
  const std::vector<Value> rows = PENSTOCK_TRY(
      connection.select("SELECT (relkind = 'r' AND relhassubclass)::int AS heirs, relrowsecurity::int AS secured "
                        "FROM pg_catalog.pg_class WHERE oid = to_regclass(?)",
                        std::array{Value::of_text(name)}, values));
  if (rows.empty()) return Peculiarities();
  return Peculiarities{rows.front().items()[0].integer() != 0, rows.front().items()[1].integer() != 0};
}

class TableSubject final : public Subject {
 public:
  TableSubject(const PollingSettings& settings, TableName table) : settings_(settings), table_(std::move(table)) {}

  [[nodiscard]] std::string partition() const override { return "table " + setting_name(table_); }
  [[nodiscard]] std::string label() const override { return "table " + quoted(table_.label()); }
  [[nodiscard]] TableName table() const override { return table_; }

  Result<Outline> inspect(odbc::Connection& connection) override {
    key_ = PENSTOCK_TRY(primary_key_of(connection, table_));
    const std::vector<odbc::ResultColumn> columns = PENSTOCK_TRY(columns_of(connection, table_));
    const Peculiarities peculiar = key_.empty() ? Peculiarities() : PENSTOCK_TRY(peculiarities_of(connection, table_));
    const bool is_unique = !key_.empty() && !peculiar.has_heirs;
    plan_ = {.table = table_,
             .is_unique = is_unique,
             .condition = setting_for(table_, settings_.table_conditions, std::string()),
             .initial = setting_for(table_, settings_.table_initial_offsets, settings_.initial_offset)};
    std::vector<std::string> names = setting_for(table_, settings_.table_offset_columns, settings_.offset_columns);
    names.insert(names.end(), key_.begin(), key_.end());

    Packer fingerprint;
    nullable_.clear();
    for (const std::string& name : names) {
      const odbc::ResultColumn& column = columns[PENSTOCK_TRY(odbc::find_column(columns, trim(name)))];
      if (std::ranges::count(plan_.order, column.name) > 0) continue;
      if (plan_.order.empty()) {
        is_by_row_version_ = is_row_version(column, connection.vendor());
        is_by_clock_ = is_clock(column);
      }
      plan_.order.push_back(column.name);
      fingerprint.text(column.name).text(family_of(column.type.kind));
      // Only SQLite lets a key be NULL.
      const bool is_key = std::ranges::count(key_, column.name) > 0 && connection.vendor() != odbc::Vendor::sqlite;
      if (column.nullable && !is_key) nullable_.push_back(column.name);
    }
    plan_.is_indexed = PENSTOCK_TRY(is_indexed(connection));
    Outline outline{Manner::incremental, plan_.order, fingerprint.text(plan_.condition).take()};
    // What has a key is no view and no foreign table. A condition or a policy may look at the clock.
    outline.changes_only_by_commits = CommitWatch::works_for(connection.vendor()) && is_unique &&
                                      plan_.condition.empty() && !peculiar.has_row_security;
    if (plan_.order.empty()) plan_.initial.clear();
    if (!settings_.is_incremental) {
      outline.manner = Manner::repeated;
    } else if (plan_.order.empty() && settings_.keyless == "copy") {
      outline.manner = Manner::copied;
    } else if (plan_.order.empty()) {
      return config_error("it has no primary key, so nothing tells which rows are new",
                          "set `table." + table_.name + ".offsetColumn`, or `keyless: copy` to read it once");
    }
    return outline;
  }

  Result<std::string> find_ceiling(odbc::Connection& connection, std::string_view /*bookmark*/) override {
    PENSTOCK_TRY(look_for_nulls(connection));
    return plan_.find_ceiling(connection);
  }

  Result<Sight> sight(odbc::Connection& connection, std::string_view /*bookmark*/) override {
    if (is_by_row_version_) return Sight::needless;
    const Sight sight = PENSTOCK_TRY(sight_of(connection, table_));
    return sight == Sight::needless && is_by_clock_ ? Sight::clock_only : sight;
  }

  Result<std::unique_ptr<Scan>> scan_offsets(odbc::Connection& connection, std::string_view bookmark,
                                             std::string_view ceiling) override {
    TableScan plan = plan_;
    plan.ceiling = ceiling;
    plan.columns = plan.order;
    return plan.open(connection, bookmark);
  }

  Result<std::string> checksum(odbc::Connection& connection, std::string_view bookmark,
                               std::string_view ceiling) override {
    plan_.ceiling = ceiling;
    return plan_.checksum(connection, bookmark);
  }

  Result<std::unique_ptr<Scan>> scan(odbc::Connection& connection, std::string_view bookmark, std::string_view ceiling,
                                     std::optional<std::size_t> most_rows) override {
    if (ceiling.empty()) PENSTOCK_TRY(look_for_nulls(connection));
    plan_.ceiling = ceiling;
    plan_.most_rows = most_rows;
    return plan_.open(connection, bookmark);
  }

  [[nodiscard]] Result<TableSchema> schema_of(std::span<const odbc::ResultColumn> columns) const override {
    return sql::schema_of(columns, table_, key_);
  }

 private:
  Result<bool> is_indexed(odbc::Connection& connection) const {
    if (key_.empty()) return false;
    if (!odbc::lacks_cursors(connection.vendor())) return plan_.order == key_ && plan_.condition.empty();
    // These servers end each index with the row's key.
    return plan_.order == key_ || PENSTOCK_TRY(has_index_on(connection, table_, plan_.order.front()));
  }

  Status look_for_nulls(odbc::Connection& connection) {
    for (const std::string& column : nullable_) {
      if (has_warned_) break;
      std::string sql = fmt::format("SELECT MAX(1) AS n FROM {} WHERE {} IS NULL",
                                    connection.identifier(table_.schema, table_.name), connection.identifier(column));
      if (!plan_.condition.empty()) sql += " AND (" + plan_.condition + "\n)";
      ValuePool values;
      const std::vector<Value> rows = PENSTOCK_TRY(connection.select(sql, {}, values));
      if (!rows.empty() && !rows.front().items().front().is(Type::null))
        PENSTOCK_TRY(meet_null_offsets(settings_, *this, column, has_warned_));
    }
    return {};
  }

  const PollingSettings& settings_;
  TableName table_;
  std::vector<std::string> key_;
  std::vector<std::string> nullable_;
  TableScan plan_;
  bool is_by_row_version_ = false;
  bool is_by_clock_ = false;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<Subject> table_subject(const PollingSettings& settings, TableName table) {
  return std::make_unique<TableSubject>(settings, std::move(table));
}

}  // namespace penstock::sql
