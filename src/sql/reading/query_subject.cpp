#include <fmt/core.h>

#include <algorithm>

#include "core/decimal.hpp"
#include "core/number.hpp"
#include "core/temporal_parsing.hpp"
#include "core/text.hpp"
#include "sql/reading/catalog.hpp"
#include "sql/reading/offset_query.hpp"
#include "sql/reading/subject.hpp"
#include "sql/reading/table_scan.hpp"
#include "state/packing.hpp"

namespace penstock::sql {
namespace {

/// Its column's type is not known until the query has run, so its spelling decides.
Value initial_value(const std::string& text, bool is_quoted, odbc::Vendor vendor, ValuePool& values) {
  if (!is_quoted) {
    if (const auto whole = parse_number<std::int64_t>(text)) return Value::of_integer(*whole);
    if (const std::optional<Value> bytes = parse_binary_offset(text, values)) return *bytes;
    if (const auto digits = decimal::from_text(values.copy_text(text).chars(), values.arena()))
      return Value::of_decimal(*digits);
  }
  // As text, SQL Server would read its day and month by the login's language.
  const std::optional<Timestamp> time = vendor == odbc::Vendor::sqlserver ? parse_iso_timestamp(text) : std::nullopt;
  return time ? Value::of_timestamp(*time) : values.copy_text(text);
}

/// Others allow no WITH or ORDER BY in a subquery.
bool nests_queries(odbc::Vendor vendor) {
  return vendor == odbc::Vendor::postgresql || vendor == odbc::Vendor::mariadb || vendor == odbc::Vendor::oracle;
}

bool is_text(const odbc::ResultColumn& column) {
  return column.type.kind == DeclaredType::Kind::varchar || column.type.kind == DeclaredType::Kind::character;
}

/// One run of the query, whose order and NULLs only its rows can show.
class QueryScan final : public Scan {
 public:
  struct Plan {
    const OffsetQuery& query;
    std::string offset_column;  ///< Empty if offsets are not followed.
    std::string initial;
    std::string_view ceiling;
    std::optional<std::size_t> most_rows;
    std::function<Status()> meet_null;  ///< With none, neither NULLs nor the order are checked.
    /// If given, only this column is selected from the query's rows, with `ending` after them.
    std::string only_column;
    std::string ending;
  };

  Status open(odbc::Connection& connection, const Plan& plan, std::string_view bookmark) {
    meet_null_ = plan.meet_null;
    PENSTOCK_TRY(tracker().resume(bookmark));
    for (const Value ceiling : PENSTOCK_TRY(unpack_values(plan.ceiling, values_))) ceiling_ = ceiling;
    PENSTOCK_TRY(run(connection, plan, "?"));
    if (!field_) return {};
    // What SQL Server's types need shows only in the result, so the query then runs again.
    const std::string placeholder = placeholder_for(columns()[*field_], connection.vendor());
    const bool is_version = is_row_version(columns()[*field_], connection.vendor());
    if (placeholder == "?" && !is_version && !is_variant(columns()[*field_], connection.vendor())) return {};
    const odbc::ResultColumn column = columns()[*field_];
    stream().close();
    for (const Value floor : PENSTOCK_TRY(tracker().floor(values_)))
      PENSTOCK_TRY(check_seekable(connection, column, floor));
    if (is_version) least_active_ = PENSTOCK_TRY(least_active_version(connection, values_));
    return run(connection, plan, placeholder);
  }

  /// In place of `open`. Requires a ceiling.
  Result<std::string> checksum(odbc::Connection& connection, const Plan& plan, std::string_view bookmark,
                               const odbc::ResultColumn& offset) {
    PENSTOCK_TRY(tracker().resume(bookmark));
    std::vector<Value> parameters = PENSTOCK_TRY(parameters_of(plan, connection.vendor()));
    parameters.push_back(PENSTOCK_TRY(unpack_values(plan.ceiling, values_)).front());
    const std::string from =
        fmt::format("{} WHERE {} <= ?", as_table(plan.query.sql("?")), connection.identifier(offset.name));
    return checksum_of(connection, {&offset, 1}, from, parameters);
  }

  [[nodiscard]] const odbc::ResultColumn& offset_column() const { return columns()[*field_]; }
  /// Of the rows so far, packed.
  [[nodiscard]] const std::string& greatest_offset() const { return latest_; }

 private:
  static std::string as_table(std::string sql) {
    sql.erase(sql.find_last_not_of("; \t\r\n") + 1);
    return "(" + sql + "\n) penstock_offsets";
  }

  Result<std::vector<Value>> parameters_of(const Plan& plan, odbc::Vendor vendor) {
    const std::vector<Value> floor = PENSTOCK_TRY(tracker().floor(values_));
    return std::vector(
        plan.query.offset_count(),
        floor.empty() ? initial_value(plan.initial, plan.query.is_offset_quoted(), vendor, values_) : floor.front());
  }

  Status run(odbc::Connection& connection, const Plan& plan, std::string_view placeholder) {
    const std::vector<Value> parameters = PENSTOCK_TRY(parameters_of(plan, connection.vendor()));
    std::string sql = plan.query.sql(placeholder);
    if (!plan.only_column.empty())
      sql = fmt::format("SELECT {} FROM {} {}", plan.only_column, as_table(sql), plan.ending);
    const odbc::ExactQuery exact = PENSTOCK_TRY(odbc::make_exact(connection, sql, parameters, plan.offset_column));
    PENSTOCK_TRY(stream().open(connection, exact, parameters, plan.most_rows));
    if (columns().empty()) return config_error("it gives no rows", "write a SELECT");
    if (plan.offset_column.empty()) return {};
    field_ = PENSTOCK_TRY(odbc::find_column(columns(), plan.offset_column));
    tracker().start({exact.columns.size() > columns().size() ? columns().size() : *field_}, /*is_unique=*/false);
    return {};
  }

  Status sift(Rows& fetched) override {
    if (!field_) return {};
    std::vector<odbc::Row>& rows = fetched.rows;
    const auto is_null = [&](const odbc::Row& row) { return row.cells[*field_].is(Type::null) && row.damage.ok(); };
    if (!meet_null_) {
      std::erase_if(rows, [&](const odbc::Row& row) {
        return row.cells[*field_].is(Type::null) || compare_offsets(row.cells[*field_], ceiling_) > 0;
      });
      return {};
    }
    if (std::erase_if(rows, is_null) > 0) PENSTOCK_TRY(meet_null_());

    ValuePool values;
    Value previous;
    for (const Value latest : PENSTOCK_TRY(unpack_values(latest_, values))) previous = latest;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const Value offset = rows[index].cells[*field_];
      if (compare_offsets(offset, previous) < 0) {
        return config_error(
            "its rows do not come in the order of " + quoted(columns()[*field_].name) + ", so some would be skipped",
            "put that column first after ORDER BY, ascending");
      }
      if (compare_offsets(offset, ceiling_) > 0 || compare_offsets(offset, least_active_) >= 0) {
        rows.resize(index);
        fetched.is_last = true;
        break;
      }
      previous = offset;
    }
    if (!rows.empty()) latest_ = pack_values({&previous, 1});
    return {};
  }

  std::function<Status()> meet_null_;
  std::optional<std::size_t> field_;
  ValuePool values_;
  Value ceiling_;
  Value least_active_;
  std::string latest_;
};

class QuerySubject final : public Subject {
 public:
  explicit QuerySubject(const PollingSettings& settings) : settings_(settings) {}

  [[nodiscard]] std::string partition() const override { return "query"; }
  [[nodiscard]] std::string label() const override { return "the query"; }

  Result<Outline> inspect(odbc::Connection& /*connection*/) override {
    query_ = PENSTOCK_TRY(OffsetQuery::parse(settings_.query));
    if (!settings_.is_incremental) return Outline{Manner::repeated};
    offset_column_ = trim(settings_.offset_columns.front());
    // Only a hash, since the query may hold a secret.
    std::uint64_t hash = fnv_basis;
    for (const char byte : query_.outline()) hash = (hash ^ static_cast<unsigned char>(byte)) * fnv_prime;
    return Outline{Manner::incremental, {offset_column_}, Packer().number(hash).text(offset_column_).take()};
  }

  Result<std::string> find_ceiling(odbc::Connection& connection, std::string_view bookmark) override {
    if (is_text(*PENSTOCK_TRY(describe_offset(connection, bookmark))))
      return config_error("`delay` cannot tell the order of an offset that is text", "use `tables`, or another column");
    QueryScan::Plan highest = plan_for_offsets(connection, "");
    if (!highest.only_column.empty()) {
      highest.ending = "ORDER BY 1 DESC";
      if (connection.vendor() != odbc::Vendor::mariadb) highest.ending += " NULLS LAST";
      if (connection.vendor() != odbc::Vendor::oracle) highest.ending += " LIMIT 1";
      highest.most_rows = 1;
    }
    QueryScan scan;
    PENSTOCK_TRY(scan.open(connection, highest, bookmark));
    ValuePool values;
    for (Scan::Rows fetched; !fetched.is_last; values.reset())
      PENSTOCK_TRY(scan.fetch(values, Batch::max_records, fetched));
    return scan.greatest_offset();
  }

  Result<Sight> sight(odbc::Connection& connection, std::string_view bookmark) override {
    if (connection.vendor() == odbc::Vendor::sqlite) {
      const bool is_by_clock = query_.is_select() && is_clock(*PENSTOCK_TRY(describe_offset(connection, bookmark)));
      return is_by_clock ? Sight::clock_only : Sight::needless;
    }
    if (!query_.is_select())
      return cannot_see_writers("it is no SELECT, and so is not run again to look for open transactions");
    const odbc::ResultColumn& column = *PENSTOCK_TRY(describe_offset(connection, bookmark));
    if (is_row_version(column, connection.vendor())) return Sight::needless;
    if (!is_text(column)) return sight_of(connection, {});
    return config_error(
        "only the server knows the order of an offset that is text, so a row that commits after one "
        "with a higher offset would be skipped",
        "use `tables` or another column, or set `delay: 0` to accept that");
  }

  Result<std::unique_ptr<Scan>> scan_offsets(odbc::Connection& connection, std::string_view bookmark,
                                             std::string_view ceiling) override {
    QueryScan::Plan offsets = plan_for_offsets(connection, ceiling);
    offsets.meet_null = nullptr;
    return open(connection, offsets, bookmark);
  }

  Result<std::string> checksum(odbc::Connection& connection, std::string_view bookmark,
                               std::string_view ceiling) override {
    return QueryScan().checksum(connection, plan(ceiling, {}), bookmark, described_offset_);
  }

  Result<std::unique_ptr<Scan>> scan(odbc::Connection& connection, std::string_view bookmark, std::string_view ceiling,
                                     std::optional<std::size_t> most_rows) override {
    return open(connection, plan(ceiling, most_rows), bookmark);
  }

  [[nodiscard]] Result<TableSchema> schema_of(std::span<const odbc::ResultColumn> columns) const override {
    PENSTOCK_TRY(odbc::check_names(columns));
    std::vector<std::string> key;
    key.reserve(settings_.key_columns.size());
    for (const std::string& name : settings_.key_columns)
      key.push_back(columns[PENSTOCK_TRY(odbc::find_column(columns, trim(name)))].name);
    const std::vector<std::string> tables = tables_of(columns);
    std::string name = settings_.collection;
    if (name.empty()) name = tables.size() == 1 ? tables.front() : "query";
    TableSchema schema = sql::schema_of(columns, {.name = name}, key);
    // A driver may not know of an outer join.
    for (Column& column : schema.columns) column.nullable = std::ranges::count(key, column.name) == 0;
    return schema;
  }

 private:
  static constexpr std::uint64_t fnv_basis = 0xCBF29CE484222325;
  static constexpr std::uint64_t fnv_prime = 0x100000001B3;

  static Result<std::unique_ptr<Scan>> open(odbc::Connection& connection, const QueryScan::Plan& plan,
                                            std::string_view bookmark) {
    auto scan = std::make_unique<QueryScan>();
    PENSTOCK_TRY(scan->open(connection, plan, bookmark));
    return std::unique_ptr<Scan>(std::move(scan));
  }

  /// Asks the server only once.
  Result<const odbc::ResultColumn*> describe_offset(odbc::Connection& connection, std::string_view bookmark) {
    if (described_offset_.name.empty()) {
      QueryScan scan;
      PENSTOCK_TRY(scan.open(connection, plan("", 0), bookmark));
      PENSTOCK_TRY(odbc::check_names(scan.columns()));
      described_offset_ = scan.offset_column();
    }
    return &described_offset_;
  }

  /// Requires `describe_offset`.
  QueryScan::Plan plan_for_offsets(const odbc::Connection& connection, std::string_view ceiling) {
    QueryScan::Plan offsets = plan(ceiling, {});
    if (nests_queries(connection.vendor()) && query_.is_select())
      offsets.only_column = connection.identifier(described_offset_.name);
    return offsets;
  }

  QueryScan::Plan plan(std::string_view ceiling, std::optional<std::size_t> most_rows) {
    return {
        query_,  offset_column_, settings_.initial_offset.empty() ? "0" : join(settings_.initial_offset, ","),
        ceiling, most_rows,      [this] { return meet_null_offsets(settings_, *this, offset_column_, has_warned_); }};
  }

  const PollingSettings& settings_;
  OffsetQuery query_;
  std::string offset_column_;
  odbc::ResultColumn described_offset_;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<Subject> query_subject(const PollingSettings& settings) {
  return std::make_unique<QuerySubject>(settings);
}

}  // namespace penstock::sql
