#include "connectors/postgres/catalog.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "clients/postgres/quoting.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

constexpr const char* list_tables = R"(
  SELECT c.oid, nspname, relname, pg_table_is_visible(c.oid), relispartition
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND nspname NOT IN ('pg_catalog', 'information_schema')
  ORDER BY nspname, relname)";

constexpr const char* list_properties = R"(
  SELECT c.oid, relreplident, relkind = 'p', pg_has_role(relowner, 'USAGE'), attname
  FROM pg_catalog.pg_class c
  LEFT JOIN pg_catalog.pg_index ON indrelid = c.oid AND indimmediate AND indisvalid
    AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END
  LEFT JOIN LATERAL generate_series(0, indnkeyatts - 1) place ON true
  LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = indkey[place]
  WHERE c.oid = ANY ($1) ORDER BY c.oid, place)";

// A partitioned table has no rows, so its partitions know what their older rows hold.
constexpr const char* list_columns = R"(
  SELECT a.attrelid, a.attname, a.atttypid, a.atttypmod, a.attnotnull, a.attgenerated,
         CASE WHEN a.attidentity <> '' THEN 'GENERATED AS IDENTITY' WHEN a.attgenerated = '' THEN pg_get_expr(adbin, 0) END,
         coalesce(a.attmissingval::text, (
           SELECT min(p.attmissingval::text) FROM pg_catalog.pg_inherits JOIN pg_catalog.pg_attribute p ON p.attrelid = inhrelid
           WHERE inhparent = a.attrelid AND p.attname = a.attname)), a.attnum
  FROM pg_catalog.pg_attribute a LEFT JOIN pg_catalog.pg_attrdef ON (adrelid, adnum) = (a.attrelid, a.attnum)
  WHERE a.attrelid = ANY ($1) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attrelid, a.attnum)";

constexpr const char* list_leaves = R"(
  WITH RECURSIVE tree(root, member) AS (
    SELECT oid, oid FROM unnest($1::oid[]) oid
    UNION ALL
    SELECT root, inhrelid FROM tree JOIN pg_catalog.pg_inherits ON inhparent = member
    JOIN pg_catalog.pg_class c ON c.oid = inhrelid AND relispartition)
  SELECT root, c.oid, nspname, relname, relfilenode, relreplident,
         (SELECT string_agg(attname, chr(31)) FROM pg_catalog.pg_index
          JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])
          WHERE indrelid = c.oid AND indimmediate AND indisvalid
            AND CASE relreplident WHEN 'i' THEN indisreplident WHEN 'd' THEN indisprimary END),
         has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'), row_security_active(c.oid),
         relkind = 'r' AND relpersistence = 'p'
  FROM tree JOIN pg_catalog.pg_class c ON c.oid = member JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE relkind <> 'p' ORDER BY root, c.oid)";

bool is_pattern(std::string_view entry) { return entry.find('*') != std::string_view::npos && !entry.ends_with('"'); }

bool is_name_of(const sql::TableName& given, const TableRef& table) {
  return given.name == table.name.name &&
         (given.schema.empty() ? table.is_on_search_path : given.schema == table.name.schema);
}

/// The ways to read an entry, best first: as the name itself, with a schema, and as SQL does.
std::vector<sql::TableName> readings(std::string_view entry) {
  std::vector<sql::TableName> names{{.name = std::string(entry)}};
  for (const bool folds_case : {false, true}) {
    if (const auto name = sql::parse_table_name(entry, folds_case)) names.push_back(*name);
  }
  return names;
}

bool fits_pattern(std::string_view entry, const sql::TableName& table) {
  const auto pattern = sql::parse_table_name(entry, /*folds_case=*/false);
  const auto fits = [](const std::string& part, const std::string& name) {
    return fnmatch(part.c_str(), name.c_str(), 0) == 0;
  };
  // A destination in the same database keeps its positions in these.
  const bool is_bookkeeping = table.name == "penstock_marks" || table.name == "penstock_tables";
  return pattern && !is_bookkeeping && fits(pattern->schema.empty() ? "public" : pattern->schema, table.schema) &&
         fits(pattern->name, table.name);
}

Error no_such_table(std::string_view entry, std::span<const TableRef> tables) {
  std::vector<std::string> names;
  for (const TableRef& table : tables) names.push_back(table.is_on_search_path ? table.name.name : table.name.label());
  const std::optional<std::string> near = nearest(entry, names);
  return config_error(
      "there is no table " + quoted(entry),
      near ? "did you mean " + quoted(*near) + "?" : "check `tables`; a view or an unlogged table cannot be captured");
}

}  // namespace

std::string SourceTable::sql_name() const { return identifier(name.schema, name.name); }

bool selects(const std::string& entry, const TableRef& table) {
  if (is_pattern(entry)) return fits_pattern(trim(entry), table.name);
  return std::ranges::any_of(readings(trim(entry)),
                             [&](const sql::TableName& name) { return is_name_of(name, table); });
}

Result<Selection> select_tables(Connection& connection, std::span<const std::string> entries) {
  std::vector<TableRef> all;
  std::vector<bool> is_partition;
  for (const Rows::Row row : PENSTOCK_TRY(connection.run(list_tables))) {
    all.push_back({row.oid(0), {row.text(1), row.text(2)}, row.flag(3)});
    is_partition.push_back(row.flag(4));
  }
  std::multimap<std::string_view, std::size_t> by_name;
  for (std::size_t index = 0; index < all.size(); ++index) by_name.emplace(all[index].name.name, index);
  const auto find = [&](std::string_view entry) -> std::optional<std::size_t> {
    for (const sql::TableName& name : readings(entry)) {
      for (auto [next, end] = by_name.equal_range(name.name); next != end; ++next) {
        if (is_name_of(name, all[next->second])) return next->second;
      }
    }
    return std::nullopt;
  };
  Selection selection;
  std::vector<bool> chosen(all.size());
  for (const std::string& entry : entries) {
    if (is_pattern(entry)) {
      for (std::size_t index = 0; index < all.size(); ++index) {
        if (!is_partition[index] && selects(entry, all[index])) chosen[index] = true;
      }
    } else if (const std::optional<std::size_t> index = find(trim(entry))) {
      chosen[*index] = all[*index].is_named = true;
    } else {
      selection.missing.push_back(no_such_table(trim(entry), all));
    }
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (chosen[index]) selection.tables.push_back(std::move(all[index]));
  }
  return selection;
}

Result<std::vector<SourceTable>> describe_tables(Connection& connection, std::span<const TableRef> tables) {
  const std::vector oids{array_of(tables, [](const TableRef& table) { return std::to_string(table.oid); })};
  std::map<Oid, SourceTable> found;
  for (const Rows::Row row : PENSTOCK_TRY(connection.run(list_properties, oids))) {
    SourceTable& table = found[row.oid(0)];
    table.identity = row[1].front();
    table.is_partitioned = row.flag(2);
    table.is_owned = row.flag(3);
    if (!row[4].empty()) table.key.push_back(row.text(4));
  }
  for (const Rows::Row row : PENSTOCK_TRY(connection.run(list_columns, oids))) {
    found[row.oid(0)].columns.push_back({row.text(1), row.oid(2), static_cast<std::int32_t>(row.number(3)), row.flag(4),
                                         row[5].empty() ? '\0' : row[5].front(), row.text_or_null(6),
                                         row.text_or_null(7), row.oid(8)});
  }
  for (const Rows::Row row : PENSTOCK_TRY(connection.run(list_leaves, oids))) {
    found[row.oid(0)].leaves.push_back({row.oid(1), identifier(row[2], row[3]), row.oid(4), row[5].front(),
                                        split(row[6], '\x1F'), row.flag(7), row.flag(8), row.flag(9),
                                        identifier(row[2])});
  }

  std::vector<SourceTable> described;
  for (const TableRef& table : tables) {
    const auto entry = found.find(table.oid);
    // One that was dropped between the queries lacks a part.
    if (entry == found.end() || entry->second.columns.empty() ||
        (!entry->second.is_partitioned && entry->second.leaves.empty()))
      continue;
    static_cast<TableRef&>(entry->second) = table;
    entry->second.columns.shrink_to_fit();
    described.push_back(std::move(entry->second));
  }
  return described;
}

}  // namespace penstock::postgres
