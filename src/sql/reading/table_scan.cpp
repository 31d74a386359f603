#include "sql/reading/table_scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "clients/odbc/value_reader.hpp"
#include "core/text.hpp"
#include "sql/reading/catalog.hpp"

namespace penstock::sql {
namespace {

using odbc::Vendor;

/// MariaDB sorts these types by their number and compares them as text, and its driver calls them `char`.
Status tell_enums_apart(odbc::Connection& connection, const TableName& table, odbc::ResultColumn& column) {
  if (connection.vendor() != Vendor::mariadb || column.described.type_name != "char") return {};
  ValuePool values;
  const std::array names{Value::of_text(table.schema), Value::of_text(table.name), Value::of_text(column.name)};
  for (const Value row : PENSTOCK_TRY(connection.select(
           "SELECT data_type FROM information_schema.columns "
           "WHERE table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ? AND column_name = ?",
           names, values)))
    column.described.type_name = row.items().front().chars();
  return {};
}

/// MariaDB by default sorts by a value's first 1,024 bytes, though it compares all of it.
Status sort_in_full(odbc::Connection& connection, const odbc::ResultColumn& column) {
  const bool may_be_long =
      column.type.kind == DeclaredType::Kind::varchar || column.type.kind == DeclaredType::Kind::varbinary;
  if (connection.vendor() != Vendor::mariadb || !may_be_long) return {};
  return connection.execute("SET SESSION max_sort_length = GREATEST(@@max_sort_length, 65535)");
}

constexpr const char* narrowed = "CAST(? AS varchar(8000))";

bool is_narrow_text(const odbc::ResultColumn& column, Vendor vendor) {
  const std::string& type = column.described.type_name;
  return vendor == Vendor::sqlserver && (type == "varchar" || type == "char");
}

class OrderedScan final : public Scan {
 public:
  OrderedScan(odbc::Connection& connection, TableScan plan, bool is_descending)
      : connection_(connection), plan_(std::move(plan)), is_descending_(is_descending) {}

  Status open(std::string_view bookmark) {
    PENSTOCK_TRY(prepare(bookmark));
    tracker().start(projection_.places, plan_.is_unique);
    if (reads_by_pages()) return stream().open(std::bind_front(&OrderedScan::next_page, this), plan_.most_rows);
    ValuePool values;
    std::vector<Value> parameters;
    const odbc::ExactQuery query{PENSTOCK_TRY(select_rest(parameters, values)), projection_.columns};
    return stream().open(connection_, query, parameters, plan_.most_rows);
  }

  Result<std::string> first_offset() {
    ValuePool values;
    Rows first;
    PENSTOCK_TRY(fetch(values, 1, first));
    return first.rows.empty() ? "" : pack_values(first.rows.front().cells.subspan(projection_.places.front(), 1));
  }

  Result<std::string> checksum(std::string_view bookmark) {
    PENSTOCK_TRY(prepare(bookmark));
    std::vector<odbc::ResultColumn> offsets(order_.size());
    for (std::size_t part = 0; part < order_.size(); ++part) offsets[part] = column(part);
    ValuePool values;
    std::vector<Value> parameters;
    const std::string from = PENSTOCK_TRY(rest(parameters, values));
    return checksum_of(connection_, offsets, from, parameters);
  }

 private:
  [[nodiscard]] std::string table() const { return connection_.identifier(plan_.table.schema, plan_.table.name); }
  [[nodiscard]] const odbc::ResultColumn& column(std::size_t part) const { return projection_.columns[order_[part]]; }
  [[nodiscard]] std::string name(std::size_t part) const { return connection_.identifier(column(part).name); }
  [[nodiscard]] std::string comparison(std::size_t part, std::string_view sign) const {
    return fmt::format("{} {} {}", name(part), sign, placeholder_for(column(part), connection_.vendor()));
  }

  [[nodiscard]] bool is_postgres() const { return connection_.vendor() == Vendor::postgresql; }
  /// PostgreSQL sends a query's rows as it finds them, but a cursor's only once it has the whole page.
  [[nodiscard]] bool reads_by_pages() const {
    return (odbc::lacks_cursors(connection_.vendor()) || is_postgres()) && plan_.is_indexed && plan_.is_unique;
  }

  Status prepare(std::string_view bookmark) {
    PENSTOCK_TRY(describe());
    PENSTOCK_TRY(gather_conditions());
    return tracker().resume(bookmark);
  }

  Status describe() {
    std::vector<odbc::ResultColumn> columns = PENSTOCK_TRY(columns_of(connection_, plan_.table, plan_.columns));
    for (const std::string& part : plan_.order) {
      order_.push_back(PENSTOCK_TRY(odbc::find_column(columns, part)));
      PENSTOCK_TRY(tell_enums_apart(connection_, plan_.table, columns[order_.back()]));
      PENSTOCK_TRY(sort_in_full(connection_, columns[order_.back()]));
    }
    projection_ = odbc::project(connection_, columns, order_);
    return {};
  }

  Status gather_conditions() {
    parameters_ = plan_.parameters;
    // The line break ends a comment.
    if (!plan_.condition.empty()) conditions_.push_back("(" + plan_.condition + "\n)");
    for (std::size_t part = 0; part < order_.size(); ++part) {
      if (column(part).nullable) conditions_.push_back(name(part) + " IS NOT NULL");
    }
    for (const Value ceiling : PENSTOCK_TRY(unpack_values(plan_.ceiling, values_))) {
      PENSTOCK_TRY(check_seekable(connection_, column(0), ceiling));
      // With no statistics, PostgreSQL takes a closed range for a tiny one, and would sort all of it for each page.
      conditions_.push_back(is_postgres() && reads_by_pages() ? "(" + comparison(0, "<=") + ") IS TRUE"
                                                              : comparison(0, "<="));
      parameters_.push_back(ceiling);
    }
    if (!order_.empty() && is_row_version(column(0), connection_.vendor())) {
      conditions_.push_back(comparison(0, "<"));
      parameters_.push_back(PENSTOCK_TRY(least_active_version(connection_, values_)));
    }
    return {};
  }

  Result<std::vector<Value>> initial_offset(ValuePool& values) const {
    if (plan_.initial.size() > order_.size())
      return config_error("`initialOffset` has more values than there are offset columns", "give one for each");
    std::vector<Value> offset;
    for (const std::string& given : plan_.initial) {
      const odbc::ResultColumn& own = column(offset.size());
      const std::string_view text = trim(given);
      const std::optional<Value> bytes = parse_binary_offset(text, values);
      const Result<Value> value = PENSTOCK_TRY(odbc::ValueReader::make(own.type, values)).read(text, values);
      const bool is_binary = own.type.kind == DeclaredType::Kind::varbinary;
      if (!value.ok() || (is_binary && !bytes)) {
        return config_error(fmt::format("`initialOffset` {} is no {}, as column {} is", quoted(text),
                                        sql_name(own.type), quoted(own.name)),
                            "write a time as in 2024-01-31 23:59:59, and bytes as in 0x07D1");
      }
      // SQLite compares a time as the text that it is.
      offset.push_back(is_binary ? *bytes : own.is_literal ? values.copy_text(text) : *value);
    }
    return offset;
  }

  /// As in `(a, b) > (?, ?)`, by which PostgreSQL and SQLite seek in all columns of an index.
  std::string past_as_row(std::span<const Value> floor, std::vector<Value>& parameters) const {
    std::vector<std::string> names;
    for (const Value part : floor) {
      names.push_back(name(names.size()));
      parameters.push_back(part);
    }
    return fmt::format("({}) > ({})", join(names, ", "), join(std::vector<std::string>(names.size(), "?"), ", "));
  }

  /// As in `a >= ? AND (a > ? OR (a = ? AND b > ?))`, whose first term lets the server use an index.
  std::string past(std::span<const Value> floor, std::vector<Value>& parameters) const {
    if (floor.size() > 1 && (is_postgres() || connection_.vendor() == Vendor::sqlite))
      return past_as_row(floor, parameters);
    if (floor.size() > 1) parameters.push_back(floor.front());
    std::vector<std::string> ways;
    for (std::size_t last = 0; last < floor.size(); ++last) {
      std::vector<std::string> terms;
      for (std::size_t part = 0; part <= last; ++part) {
        terms.push_back(comparison(part, part == last ? ">" : "="));
        parameters.push_back(floor[part]);
      }
      ways.push_back("(" + join(terms, " AND ") + ")");
    }
    return floor.size() == 1 ? ways.front() : comparison(0, ">=") + " AND (" + join(ways, " OR ") + ")";
  }

  /// What follows FROM, but for the order.
  Result<std::string> rest(std::vector<Value>& parameters, ValuePool& values) {
    std::vector<Value> floor = PENSTOCK_TRY(tracker().floor(values));
    if (floor.empty()) floor = PENSTOCK_TRY(initial_offset(values));
    if (floor.size() > order_.size())
      return fatal_error("the saved offset does not fit the table's key", "give this source a new id");
    for (std::size_t part = 0; part < floor.size(); ++part)
      PENSTOCK_TRY(check_seekable(connection_, column(part), floor[part]));
    parameters = parameters_;
    std::vector<std::string> conditions = conditions_;
    if (!floor.empty()) conditions.push_back(past(floor, parameters));

    std::string sql = table();
    if (!plan_.after_table.empty()) sql += " " + plan_.after_table;
    if (!conditions.empty()) sql += " WHERE " + join(conditions, " AND ");
    return sql;
  }

  Result<std::string> select_rest(std::vector<Value>& parameters, ValuePool& values) {
    std::string sql = "SELECT " + projection_.list + " FROM " + PENSTOCK_TRY(rest(parameters, values));
    for (std::size_t part = 0; part < order_.size(); ++part)
      sql += (part == 0 ? " ORDER BY " : ", ") + name(part) + (is_descending_ ? " DESC" : "");
    return sql;
  }

  Result<odbc::Statement> next_page(std::size_t rows) {
    ValuePool values;
    std::vector<Value> parameters;
    const std::string sql = PENSTOCK_TRY(select_rest(parameters, values));
    return connection_.query(fmt::format("{} LIMIT {}", sql, rows), parameters, projection_.columns);
  }

  odbc::Connection& connection_;
  TableScan plan_;
  bool is_descending_;
  odbc::Projection projection_;
  std::vector<std::size_t> order_;
  ValuePool values_;
  std::vector<std::string> conditions_;
  std::vector<Value> parameters_;
};

}  // namespace

Result<std::unique_ptr<Scan>> TableScan::open(odbc::Connection& connection, std::string_view bookmark) const {
  auto scan = std::make_unique<OrderedScan>(connection, *this, /*is_descending=*/false);
  PENSTOCK_TRY(scan->open(bookmark));
  return std::unique_ptr<Scan>(std::move(scan));
}

Result<std::string> TableScan::find_ceiling(odbc::Connection& connection) const {
  OrderedScan scan(connection,
                   {.table = table,
                    .order = {order.front()},
                    // A page of one row needs no index, and spares a cursor's round trips and its sort of all rows.
                    .is_indexed = connection.vendor() == Vendor::postgresql,
                    .after_table = after_table,
                    .condition = condition,
                    .parameters = parameters,
                    .most_rows = 1},
                   /*is_descending=*/true);
  PENSTOCK_TRY(scan.open(""));
  return scan.first_offset();
}

Result<std::string> TableScan::checksum(odbc::Connection& connection, std::string_view bookmark) const {
  return OrderedScan(connection, *this, /*is_descending=*/false).checksum(bookmark);
}

Result<std::string> checksum_of(odbc::Connection& connection, std::span<const odbc::ResultColumn> columns,
                                std::string_view from, std::span<const Value> parameters) {
  std::vector<std::string> parts;
  for (const odbc::ResultColumn& column : columns) {
    if (column.described.type_name.starts_with("float") || column.described.type_name.starts_with("double"))
      return std::string();
    parts.push_back("CAST(" + connection.identifier(column.name) + " AS BINARY)");
  }
  const std::string sql =
      fmt::format("SELECT COUNT(*) AS n, SUM(CRC32(CONCAT_WS(',', {}))) AS s FROM {}", join(parts, ", "), from);
  ValuePool values;
  return pack_values(PENSTOCK_TRY(connection.select(sql, parameters, values)).front().items());
}

std::string placeholder_for(const odbc::ResultColumn& column, Vendor vendor) {
  // As the nvarchar that it is bound as, it may have another order: 'a-c' < 'ab', but N'a-c' > N'ab'.
  if (is_narrow_text(column, vendor)) return narrowed;
  // It ticks in 1/300 s and is shown in milliseconds, so as any other type it would not equal itself.
  return vendor == Vendor::sqlserver && column.described.type_name == "datetime" ? "CAST(? AS datetime)" : "?";
}

Status check_seekable(odbc::Connection& connection, const odbc::ResultColumn& column, Value offset) {
  constexpr const char* remedy = "use a query that casts it to nvarchar or a number, or another offset column";
  if (is_variant(column, connection.vendor()))
    return config_error(quoted(column.name) + " is a sql_variant, which does not compare as its text does", remedy);
  if (!is_narrow_text(column, connection.vendor()) || !offset.is(Type::text) ||
      std::ranges::all_of(offset.chars(), is_ascii))
    return {};
  ValuePool values;
  const std::vector<Value> rows =
      PENSTOCK_TRY(connection.select(fmt::format("SELECT {} AS v", narrowed), {&offset, 1}, values));
  if (!rows.empty() && rows.front().items().front().chars() == offset.chars()) return {};
  return config_error("an offset of " + quoted(column.name) + " has letters that the database's code page lacks",
                      remedy);
}

bool is_variant(const odbc::ResultColumn& column, Vendor vendor) {
  return vendor == Vendor::sqlserver && column.described.type_name == "sql_variant";
}

bool is_row_version(const odbc::ResultColumn& column, Vendor vendor) {
  const std::string& type = column.described.type_name;
  return vendor == Vendor::sqlserver && (type == "timestamp" || type == "rowversion");
}

Result<Value> least_active_version(odbc::Connection& connection, ValuePool& values) {
  const std::vector<Value> rows = PENSTOCK_TRY(connection.select("SELECT MIN_ACTIVE_ROWVERSION() AS v", {}, values));
  if (rows.empty()) return fatal_error("MIN_ACTIVE_ROWVERSION() gave no row");
  return rows.front().items().front();
}

std::optional<Value> parse_binary_offset(std::string_view text, ValuePool& values) {
  if (!consume_prefix(text, "0x") || text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    unsigned char byte = 0;
    if (std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return values.copy_bytes(bytes);
}

}  // namespace penstock::sql
