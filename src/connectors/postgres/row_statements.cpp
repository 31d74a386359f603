#include "connectors/postgres/row_statements.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/binary_copy.hpp"
#include "connectors/postgres/wire.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

using Plan = Connection::Plan;

std::string name_of(const TargetTable& table, std::size_t column) {
  return identifier(table.target.columns[column].name);
}

std::string names_of(const TargetTable& table, const sql::ColumnSet& columns) {
  return list_of(columns, [&](std::size_t column) { return name_of(table, column); });
}

std::string keys_match(const TargetTable& table, const sql::ColumnSet& key) {
  return list_of(
      key, [&](std::size_t column) { return fmt::format("t.{} = s.k{}", name_of(table, column), column); }, " AND ");
}

/// A few columns in which none of the rows is null, and whose values are equal if they are spelled alike.
sql::ColumnSet telling_columns(const TargetTable& table, RowStatements::RowSpan rows) {
  constexpr std::size_t enough = 2;
  const sql::ColumnSet& columns = rows.front().columns();
  sql::ColumnSet telling;
  for (std::size_t place = 0; place < columns.size() && telling.size() < enough; ++place) {
    const DeclaredType& type = table.types[columns[place]].declared;
    const bool has_equality = type.native.empty() ? type.kind != DeclaredType::Kind::boolean : type.native == "uuid";
    if (has_equality && std::ranges::none_of(rows, [&](const sql::Row& row) { return row[place].is(Type::null); }))
      telling.push_back(columns[place]);
  }
  return telling;
}

Error in_column(const TargetTable& table, std::size_t column, const Error& error) {
  return error.within("column " + quoted(table.target.columns[column].name));
}

std::size_t find_special(std::string_view text, std::size_t from) {
  return bytes::find_any<'\\', '\t', '\n', '\r'>(text, from);
}

void append_escaped(Buffer& out, std::string_view text) {
  for (std::size_t start = 0, stop = 0; start < text.size(); start = stop + 1) {
    stop = find_special(text, start);
    out.append(text.substr(start, stop - start));
    if (stop == text.size()) return;
    out.append('\\');
    out.append(text[stop] == '\t' ? 't' : text[stop] == '\n' ? 'n' : text[stop] == '\r' ? 'r' : '\\');
  }
}

}  // namespace

Status RowStatements::append_line(const TargetTable& table, const sql::Row& row, Buffer& out) {
  const sql::ColumnSet& columns = row.columns();
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const Value value = row[place];
    if (place > 0) out.append('\t');
    if (value.is(Type::null)) {
      out.append("\\N");
      continue;
    }
    const std::size_t start = out.size();
    const Status status = values_.write(value, table.types[columns[place]], *row.values, out);
    if (!status.ok()) return in_column(table, columns[place], status.error());
    const bool is_plain = value.type() >= Type::boolean && value.type() <= Type::decimal &&
                          table.types[columns[place]].declared.kind != DeclaredType::Kind::varbinary;
    if (is_plain || find_special(out.view(), start) == out.size()) continue;
    field_.clear_and_trim();
    field_.append(out.view().substr(start));
    out.truncate(start);
    append_escaped(out, field_.view());
  }
  out.append('\n');
  return {};
}

Status RowStatements::load(const TargetTable& table, RowSpan rows) {
  if (!table.takes_copy) return run(PENSTOCK_TRY(insertion(table, rows))).take_status();
  const std::string copy =
      fmt::format("COPY {} ({}) FROM STDIN", table.sql_name, names_of(table, rows.front().columns()));
  // The server works on one piece while the next is made. `append` says whether it took the row.
  const auto pieces = [&](auto append) {
    return [&, append]() -> Result<std::string_view> {
      constexpr std::size_t piece_bytes = std::size_t{64} << 10;
      bytes_.clear_and_trim();
      while (!rows.empty() && bytes_.size() < piece_bytes && PENSTOCK_TRY(append(rows.front()))) rows = rows.subspan(1);
      return bytes_.view();
    };
  };
  if (const std::optional<BinaryCopy> binary = BinaryCopy::make(table, rows.front().columns())) {
    PENSTOCK_TRY(session_.copy_in(copy + " (FORMAT binary)", BinaryCopy::header, pieces([&](const sql::Row& row) {
                                    return Result(binary->append(row, values_, bytes_));
                                  })));
    if (rows.empty()) return {};
  }
  return session_.copy_in(copy, "", pieces([&](const sql::Row& row) -> Result<bool> {
                            PENSTOCK_TRY(append_line(table, row, bytes_));
                            return true;
                          }));
}

Result<std::string> RowStatements::add_arrays(const TargetTable& table, RowSpan rows, char prefix) {
  constexpr std::uint32_t text_oid = 25;

  if (array_ends_.empty()) bytes_.clear_and_trim(std::size_t{8} << 20);
  const sql::ColumnSet& columns = rows.front().columns();
  std::vector<std::string> selected;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const ColumnType& type = table.types[columns[place]];
    // Dimensions, whether it may hold null, the items' type, their count and the lower bound.
    for (const std::uint32_t number : {1U, 1U, text_oid, static_cast<std::uint32_t>(rows.size()), 1U})
      append_number(bytes_, number);
    for (const sql::Row& row : rows) {
      const std::size_t start = start_field(bytes_);
      if (row[place].is(Type::null)) continue;
      if (const Status status = values_.write(row[place], type, *row.values, bytes_); !status.ok()) {
        array_ends_.clear();
        return in_column(table, columns[place], status.error());
      }
      end_field(bytes_, start);
    }
    array_ends_.push_back(bytes_.size());
    selected.push_back(
        fmt::format("unnest(${})::{} AS {}{}", array_ends_.size(), type.unbounded_name, prefix, columns[place]));
  }
  return join(selected, ", ");
}

Result<std::string> RowStatements::insertion(const TargetTable& table, RowSpan rows) {
  return fmt::format("INSERT INTO {} AS t ({}) OVERRIDING SYSTEM VALUE SELECT {}", table.sql_name,
                     names_of(table, rows.front().columns()), PENSTOCK_TRY(add_arrays(table, rows, 'v')));
}

std::vector<std::string_view> RowStatements::take_arrays() {
  std::vector<std::string_view> arrays;
  std::size_t start = 0;
  for (const std::size_t end : std::exchange(array_ends_, {})) {
    arrays.push_back(bytes_.view().substr(start, end - start));
    start = end;
  }
  return arrays;
}

Result<Rows> RowStatements::run(const std::string& sql) { return session_.run_on_arrays(sql, take_arrays()); }

Status RowStatements::send(const TargetTable& table, const std::string& sql, Plan plan) {
  return session_.send_on_arrays(sql, take_arrays(), plan, "table " + quoted(table.target.name.label()));
}

Status RowStatements::upsert(const TargetTable& table, const sql::ColumnSet& key, RowSpan rows) {
  const sql::ColumnSet& columns = rows.front().columns();
  sql::ColumnSet changed = columns;
  // A key of any other type may equal the old one and still be spelled differently, as 1.0 and 1.00 are.
  std::erase_if(changed, [&](std::size_t column) {
    const DeclaredType::Kind kind = table.types[column].declared.kind;
    return table.is_fixed[column] || (std::ranges::count(key, column) > 0 && kind <= DeclaredType::Kind::bigint);
  });
  const std::string assignments =
      list_of(changed, [&](std::size_t column) { return fmt::format("{0} = excluded.{0}", name_of(table, column)); });
  const std::string sql = fmt::format("{} ON CONFLICT ({}) DO {}", PENSTOCK_TRY(insertion(table, rows)),
                                      names_of(table, key), changed.empty() ? "NOTHING" : "UPDATE SET " + assignments);
  return send(table, sql, Plan::kept);
}

Status RowStatements::insert_missing(const TargetTable& table, const sql::ColumnSet& key, RowSpan rows) {
  const std::string sql =
      fmt::format("{} ON CONFLICT ({}) DO NOTHING", PENSTOCK_TRY(insertion(table, rows)), names_of(table, key));
  return send(table, sql, Plan::kept);
}

Status RowStatements::insert(const TargetTable& table, RowSpan rows) {
  return send(table, PENSTOCK_TRY(insertion(table, rows)), Plan::kept);
}

Result<std::uint64_t> RowStatements::update(const TargetTable& table, RowSpan keys, RowSpan rows) {
  const sql::ColumnSet& key = keys.front().columns();
  sql::ColumnSet changed = rows.front().columns();
  // Where the key changes, the server must get the chance to refuse.
  const auto keeps_key = [&](std::size_t column) {
    const auto place = [&](const sql::Row& row) {
      return static_cast<std::size_t>(std::ranges::find(row.columns(), column) - row.columns().begin());
    };
    return place(keys.front()) == key.size() ||
           identical(keys.front()[place(keys.front())], rows.front()[place(rows.front())]);
  };
  std::erase_if(changed, [&](std::size_t column) { return table.is_fixed[column] && keeps_key(column); });
  if (changed.empty()) return rows.size();
  const std::string old_keys = PENSTOCK_TRY(add_arrays(table, keys, 'k'));
  const std::string values = PENSTOCK_TRY(add_arrays(table, rows, 'v'));
  const std::string assignments =
      list_of(changed, [&](std::size_t column) { return fmt::format("{} = s.v{}", name_of(table, column), column); });
  return PENSTOCK_TRY(run(fmt::format("UPDATE {} t SET {} FROM (SELECT {}, {}) s WHERE {}", table.own_rows(),
                                      assignments, old_keys, values, keys_match(table, key))))
      .affected();
}

Status RowStatements::remove(const TargetTable& table, RowSpan keys) {
  const std::string sql =
      fmt::format("DELETE FROM {} t USING (SELECT {}) s WHERE {}", table.own_rows(),
                  PENSTOCK_TRY(add_arrays(table, keys, 'k')), keys_match(table, keys.front().columns()));
  return send(table, sql, Plan::anew);
}

// Rows are compared as text, since some types have no equality and others call different values equal.
Status RowStatements::remove_one_each(const TargetTable& table, RowSpan rows) {
  const sql::ColumnSet& columns = rows.front().columns();
  const auto given = [&](std::size_t column) {
    return fmt::format("k{}::{}", column, type_sql(table.types[column].declared));
  };
  const auto stored = [&](std::size_t column) { return "t." + name_of(table, column); };
  // Spelling a row costs far more than comparing a value, which may also find it by an index.
  std::string near;
  for (const std::size_t column : telling_columns(table, rows))
    near += fmt::format(" AND {} IN (SELECT {} FROM given)", stored(column), given(column));
  const std::string sql = fmt::format(R"(
    WITH given AS (SELECT {2})
    DELETE FROM {0} WHERE (tableoid, ctid) IN (
      SELECT part, place FROM (
        SELECT part, place, count, row_number() OVER (PARTITION BY image) AS number
        FROM (SELECT t.tableoid AS part, t.ctid AS place, ROW({3})::text AS image FROM {0} t WHERE true{4} OFFSET 0) near
        JOIN (SELECT ROW({1})::text AS image, count(*) FROM given GROUP BY 1) s USING (image)) found
      WHERE number <= count))",
                                      table.own_rows(), list_of(columns, given),
                                      PENSTOCK_TRY(add_arrays(table, rows, 'k')), list_of(columns, stored), near);
  return send(table, sql, Plan::anew);
}

}  // namespace penstock::postgres
