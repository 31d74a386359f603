#include "connectors/postgres/publication.hpp"

#include <fmt/core.h>

#include "clients/postgres/quoting.hpp"
#include "core/text.hpp"

namespace penstock::postgres {

// to_jsonb reads the columns that only some versions have.
Result<Publication> Publication::read(Connection& connection, const std::string& name) {
  const Rows found = PENSTOCK_TRY(connection.run(R"(
    SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot, to_jsonb(p)->>'pubgencols' = 's'
    FROM pg_catalog.pg_publication p WHERE pubname = $1)",
                                                 {name}));
  if (found.empty()) return Publication{.name = name, .has_generated_columns = connection.version() >= 180'000};

  Publication publication{name, true, found.front().flag(0), found.front().flag(1), found.front().flag(2)};
  // pg_get_publication_tables would wait for a lock on each table.
  const std::string_view in_schema =
      connection.version() < 150'000
          ? "false"
          : "relnamespace IN (SELECT pnnspid FROM pg_catalog.pg_publication_namespace WHERE pnpubid = p.oid)";
  const Rows tables = PENSTOCK_TRY(connection.run(fmt::format(R"(
    WITH listed AS (
      SELECT c.oid, coalesce(r.oid, p.oid) AS entry, coalesce(to_jsonb(r)->>'prqual', to_jsonb(r)->>'prattrs') IS NOT NULL AS is_filtered
      FROM pg_catalog.pg_publication p CROSS JOIN pg_catalog.pg_class c
      LEFT JOIN pg_catalog.pg_publication_rel r ON (prpubid, prrelid) = (p.oid, c.oid)
      WHERE pubname = $1 AND relkind IN ('r', 'p') AND (puballtables OR r.oid IS NOT NULL OR {}))
    SELECT oid, entry, is_filtered, false FROM listed
    UNION ALL
    SELECT c.oid, entry, is_filtered, true FROM pg_catalog.pg_class c, pg_partition_ancestors(c.oid) above
    JOIN listed ON listed.oid = above.relid WHERE relispartition AND above.relid <> c.oid)",
                                                              in_schema),
                                                  {name}));
  for (const Rows::Row row : tables) {
    publication.tables.emplace(row.oid(0), row.oid(1));
    if (row.flag(2)) publication.filtered_tables.insert(row.oid(0));
    if (row.flag(3) && publication.publishes_roots) publication.renamed_tables.insert(row.oid(0));
  }
  return publication;
}

std::vector<SourceColumn> Publication::columns_of(const SourceTable& table) const {
  std::vector<SourceColumn> columns = table.columns;
  std::erase_if(columns, [&](const SourceColumn& each) {
    return each.generation != 0 && (each.generation != 's' || !has_generated_columns);
  });
  return columns;
}

std::string Publication::sql_to_publish(std::span<const SourceTable> more) const {
  const std::string list = list_of(more, [](const SourceTable& table) { return "ONLY " + table.sql_name(); });
  if (exists) return fmt::format("ALTER PUBLICATION {} ADD TABLE {}", identifier(name), list);
  return fmt::format("CREATE PUBLICATION {}{}{} WITH (publish_via_partition_root = true{})", identifier(name),
                     more.empty() ? "" : " FOR TABLE ", list,
                     has_generated_columns ? ", publish_generated_columns = stored" : "");
}

Status Publication::publish(Connection& connection, std::span<const SourceTable> more) {
  const std::string sql = sql_to_publish(more);
  if (const Result<Rows> done = connection.run(sql); !done.ok()) {
    // Another pipeline did the same, or a table was dropped, since we looked.
    const std::string& state = connection.sqlstate();
    if (done.error().kind == Error::Kind::transient || state == "42710" || state == "23505" || state == "42P01")
      return transient_error(done.error().message);
    return config_error("cannot publish the tables: " + done.error().message, "have their owner run `" + sql + "`");
  }
  *this = PENSTOCK_TRY(read(connection, name));
  return {};
}

Status Publication::withdraw(Connection& connection, std::span<const Oid> unwanted, const std::string& slot) const {
  const Rows listed =
      PENSTOCK_TRY(connection.run(R"(
    SELECT string_agg('ONLY ' || prrelid::regclass::text, ', ')
    FROM pg_catalog.pg_publication_rel JOIN pg_catalog.pg_publication p ON p.oid = prpubid
    WHERE pubname = $1 AND prrelid = ANY ($2) AND pg_has_role(pubowner, 'USAGE') AND NOT pg_is_in_recovery() AND NOT EXISTS (
      SELECT FROM pg_catalog.pg_replication_slots WHERE database = current_database() AND NOT temporary AND slot_name <> $3))",
                                  {name, array_of(unwanted, [](Oid oid) { return std::to_string(oid); }), slot}));
  if (listed.front()[0].empty()) return {};
  return connection.run(fmt::format("ALTER PUBLICATION {} DROP TABLE {}", identifier(name), listed.front()[0]))
      .take_status();
}

}  // namespace penstock::postgres
