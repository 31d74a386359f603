#include "connectors/postgres/bookkeeping.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/target_catalog.hpp"
#include "core/base64.hpp"
#include "core/bytes.hpp"
#include "core/number.hpp"

namespace penstock::postgres {
namespace {

constexpr int format_version = 1;

std::string lock_key(std::string_view name) { return std::to_string(bytes::hash(name) >> 1); }

std::string to_base64(std::string_view bytes) {
  Buffer text;
  base64::encode(bytes, text);
  return std::string(text.view());
}

}  // namespace

Bookkeeping::Bookkeeping(const std::string& schema, std::string writer, std::string route)
    : marks_(identifier(schema, "penstock_marks")),
      tables_(identifier(schema, "penstock_tables")),
      writer_(std::move(writer)),
      route_(std::move(route)) {}

std::string Bookkeeping::sql_to_create() const {
  return fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (writer text, source text, partition bytea, epoch numeric NOT NULL, "
      "offset_first numeric NOT NULL, offset_second numeric NOT NULL, note bytea NOT NULL, commit_id numeric NOT NULL, "
      "format int NOT NULL, PRIMARY KEY (writer, source, partition)); "
      "CREATE TABLE IF NOT EXISTS {} (writer text, route text, origin text, table_schema text, table_name text, "
      "target regclass NOT NULL, created boolean NOT NULL, had_rows boolean NOT NULL, "
      "columns json NOT NULL, format int NOT NULL, "
      "PRIMARY KEY (writer, route, origin, table_schema, table_name), "
      "UNIQUE (table_name, table_schema, writer, route, origin), "  // These two serve as indexes.
      "UNIQUE (target, writer, route, origin, table_schema, table_name))",
      marks_, tables_);
}

std::string Bookkeeping::sql_to_forget_marks() const {
  return "DELETE FROM " + marks_ + " WHERE writer = " + literal(writer_);
}

Result<bool> Bookkeeping::exists(Connection& connection) const {
  return PENSTOCK_TRY(
             connection.run("SELECT to_regclass($1) IS NOT NULL AND to_regclass($2) IS NOT NULL", {marks_, tables_}))
      .front()
      .flag(0);
}

Status Bookkeeping::create(Connection& connection) const {
  if (!PENSTOCK_TRY(exists(connection))) {
    // Two destinations may start at once.
    const Result<Rows> made =
        connection.run("SELECT pg_advisory_xact_lock(" + lock_key("penstock") + "); " + sql_to_create());
    if (!made.ok() && made.error().kind == Error::Kind::transient) return made.error();
    if (!made.ok()) {
      return config_error(
          "cannot create the tables that hold this destination's position: " + made.error().message,
          "grant CREATE on the schema or name another with `stateSchema`; `penstock doctor` gives the SQL");
    }
  }
  const Rows newest = PENSTOCK_TRY(connection.run(
      fmt::format("SELECT greatest((SELECT max(format) FROM {}), (SELECT max(format) FROM {}))", marks_, tables_)));
  if (newest.front().number(0) <= format_version) return {};
  return fatal_error(fmt::format("{} has format version {}, and this Penstock knows only up to {}", marks_,
                                 newest.front()[0], format_version),
                     "run the newer Penstock that wrote it");
}

Result<std::int64_t> Bookkeeping::lock(Connection& connection) const {
  const Rows rows = PENSTOCK_TRY(connection.run(R"(
    SELECT CASE WHEN pg_try_advisory_lock($1) THEN 0 ELSE coalesce((
      SELECT min(pid) FROM pg_catalog.pg_locks JOIN pg_catalog.pg_database d ON d.oid = database
      WHERE locktype = 'advisory' AND datname = current_database() AND classid::bigint << 32 | objid::bigint = $1), -1) END)",
                                                {lock_key(marks_ + writer_)}));
  return rows.front().number(0);
}

Result<Marks> Bookkeeping::load_marks(Connection& connection) const {
  const Rows written = PENSTOCK_TRY(connection.run(
      fmt::format(
          "SELECT DISTINCT c.oid::regclass FROM {} JOIN pg_catalog.pg_class c ON c.oid = target WHERE writer = $1",
          tables_),
      {writer_}));
  bool are_all_empty = true;
  for (const Rows::Row table : written)
    are_all_empty = are_all_empty && !PENSTOCK_TRY(may_have_rows(connection, table.text(0)));
  if (are_all_empty) PENSTOCK_TRY(connection.run(sql_to_forget_marks() + " AND source <> ''"));

  Marks marks;
  Arena arena;
  const Rows rows = PENSTOCK_TRY(connection.run(
      "SELECT source, encode(partition, 'base64'), epoch, offset_first, offset_second, encode(note, 'base64') FROM " +
          marks_ + " WHERE writer = $1 AND source <> ''",
      {writer_}));
  for (const Rows::Row row : rows) {
    const auto number = [&](int column) { return parse_number<std::uint64_t>(row[column]).value_or(0); };
    const Mark mark{row.text(0),
                    std::string(PENSTOCK_TRY(base64::decode(row[1], arena))),
                    number(2),
                    {number(3), number(4)},
                    std::string(PENSTOCK_TRY(base64::decode(row[5], arena)))};
    marks[mark.key()] = mark;
  }
  return marks;
}

Status Bookkeeping::save_marks(Session& session, const Marks& marks, std::uint64_t commit_id) const {
  // Even a commit with no mark leaves a row, by which it can be recognised.
  Marks rows = marks;
  rows[{}] = {};
  const auto column = [&](auto part) {
    return array_of(rows, [&](const auto& entry) { return fmt::format("{}", part(entry.second)); });
  };
  const std::string sql = fmt::format(R"(
    WITH given AS (
      SELECT source, decode(partition, 'base64') AS partition, epoch, first, second, decode(note, 'base64') AS note, retired
      FROM unnest($3::text[], $4::text[], $5::numeric[], $6::numeric[], $7::numeric[], $8::text[], $9::boolean[])
        AS given(source, partition, epoch, first, second, note, retired)),
    gone AS (DELETE FROM {0} m USING given g WHERE retired AND (m.writer, m.source, m.partition) = ($1, g.source, g.partition))
    INSERT INTO {0} SELECT $1, source, partition, epoch, first, second, note, $2, {1} FROM given WHERE NOT retired
    ON CONFLICT (writer, source, partition) DO UPDATE SET (epoch, offset_first, offset_second, note, commit_id) =
      (excluded.epoch, excluded.offset_first, excluded.offset_second, excluded.note, excluded.commit_id))",
                                      marks_, format_version);
  return session
      .run(sql, {writer_, std::to_string(commit_id), column([](const Mark& mark) { return mark.source; }),
                 column([](const Mark& mark) { return to_base64(mark.partition); }),
                 column([](const Mark& mark) { return mark.epoch; }),
                 column([](const Mark& mark) { return mark.offset.first; }),
                 column([](const Mark& mark) { return mark.offset.second; }),
                 column([](const Mark& mark) { return to_base64(mark.note); }),
                 column([](const Mark& mark) { return mark.retired; })})
      .take_status();
}

Result<std::uint64_t> Bookkeeping::last_commit(Connection& connection) const {
  const Rows rows = PENSTOCK_TRY(
      connection.run("SELECT max(commit_id) FROM " + marks_ + " WHERE writer = $1 AND source = ''", {writer_}));
  return parse_number<std::uint64_t>(rows.front()[0]).value_or(0);
}

Status Bookkeeping::load_origins(Connection& connection, Oid table, sql::Target& target) const {
  const Rows rows = PENSTOCK_TRY(connection.run_often(fmt::format(R"(
    SELECT writer = $2, origin, created, key, value, route = $3, had_rows FROM {} LEFT JOIN LATERAL json_each_text(columns) ON true
    WHERE target = $1::oid)",
                                                                  tables_),
                                                      {std::to_string(table), writer_, route_}));
  for (const Rows::Row row : rows) {
    target.is_ours = target.is_ours || row.flag(2);
    target.has_other_writers = target.has_other_writers || !row.flag(0);
    target.has_earlier_rows = target.has_earlier_rows || row.flag(6);
    if (!row.flag(0) || !row.flag(5)) continue;
    sql::SeenColumns& seen = target.origins[row.text(1)];
    if (!row[3].empty()) seen[row.text(3)] = row[4];
  }
  return {};
}

Status Bookkeeping::save_origin(Session& session, const sql::Target& target, const std::string& origin) const {
  const sql::SeenColumns& seen = target.origins.at(origin);
  const std::string sql = fmt::format(R"(
    INSERT INTO {} VALUES ($1, $2, $3, $4, $5, $6::regclass, $7, $10, json_object($8::text[], $9::text[]), {})
    ON CONFLICT (writer, route, origin, table_schema, table_name)
    DO UPDATE SET (target, created, had_rows, columns) =
      (excluded.target, excluded.created, excluded.had_rows, excluded.columns))",
                                      tables_, format_version);
  return session
      .run(sql, {writer_, route_, origin, target.name.schema, target.name.name,
                 identifier(target.name.schema, target.name.name), target.is_ours ? "t" : "f",
                 array_of(seen, [](const auto& entry) { return entry.first; }),
                 array_of(seen, [](const auto& entry) { return entry.second; }), target.has_earlier_rows ? "t" : "f"})
      .take_status();
}

Result<std::vector<sql::TableName>> Bookkeeping::targets_of(Connection& connection, const std::string& origin) const {
  std::vector<sql::TableName> names;
  const Rows rows = PENSTOCK_TRY(connection.run_often(
      "SELECT table_schema, table_name FROM " + tables_ + " WHERE (writer, route, origin) = ($1, $2, $3)",
      {writer_, route_, origin}));
  for (const Rows::Row row : rows) names.push_back({row.text(0), row.text(1)});
  return names;
}

Result<bool> Bookkeeping::forget_table(Session& session, const sql::TableName& name) const {
  return PENSTOCK_TRY(session.run("DELETE FROM " + tables_ + " WHERE (table_schema, table_name) = ($1, $2)",
                                  {name.schema, name.name}))
             .affected() > 0;
}

}  // namespace penstock::postgres
