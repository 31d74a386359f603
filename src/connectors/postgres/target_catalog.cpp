#include "connectors/postgres/target_catalog.hpp"

#include <algorithm>
#include <map>

#include "clients/postgres/quoting.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

// Foreign keys are triggers too. Those that do not fire in this session do not count.
constexpr const char* find_table = R"(
  SELECT c.oid, nspname, relname, relkind,
         relhasrules OR EXISTS (
           SELECT FROM (SELECT c.oid UNION SELECT relid FROM pg_partition_tree(c.oid)) AS part(oid)
           WHERE EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = part.oid AND tgenabled IN (
                   'A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char"))
              OR (SELECT count(*) + count(*) FILTER (WHERE indisexclusion) FROM pg_catalog.pg_index
                  WHERE indrelid = part.oid AND (indisunique OR indisexclusion)) > 1),
         relhasrules OR row_security_active(c.oid)
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass($1))";

constexpr const char* list_target_columns = R"(
  SELECT attnum, attname, atttypid, atttypmod, attnotnull, attgenerated <> '', attidentity = 'a'
  FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

/// For each table in turn, what `layout_of` makes of its columns.
constexpr const char* list_layouts = R"(
  SELECT (SELECT string_agg(concat_ws(' ', attnum, atttypid, atttypmod), ', ' ORDER BY attnum)
          FROM pg_catalog.pg_attribute WHERE attrelid = given.id AND attnum > 0 AND NOT attisdropped)
  FROM unnest($1::oid[]) WITH ORDINALITY AS given(id, place) ORDER BY place)";

/// Those that ON CONFLICT can use.
constexpr const char* list_unique_keys = R"(
  SELECT indexrelid, indkey[place] FROM pg_catalog.pg_index, generate_series(0, indnkeyatts - 1) place
  WHERE indrelid = $1 AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  ORDER BY 1, 2)";

std::string layout_of(const Rows& columns) {
  return list_of(columns, [](Rows::Row row) { return row.text(0) + " " + row.text(2) + " " + row.text(3); });
}

}  // namespace

Result<const TargetTable*> find_altered(Connection& connection, const std::set<const TargetTable*>& tables) {
  const std::string oids = array_of(tables, [](const TargetTable* table) { return std::to_string(table->oid); });
  const Rows layouts = PENSTOCK_TRY(connection.run_often(list_layouts, {oids}));
  Rows::Row row = layouts.front();
  for (const TargetTable* table : tables) {
    if (row[0] != table->layout) return table;
    ++row;
  }
  return nullptr;
}

Result<bool> may_have_rows(Connection& connection, const std::string& sql_name) {
  const Rows sees_all = PENSTOCK_TRY(
      connection.run_often("SELECT has_table_privilege($1, 'SELECT') AND NOT row_security_active($1)", {sql_name}));
  return !sees_all.front().flag(0) || !PENSTOCK_TRY(connection.run("SELECT FROM " + sql_name + " LIMIT 1")).empty();
}

Result<std::optional<TargetTable>> describe_target(Connection& connection, TypeCatalog& types,
                                                   const sql::TableName& name) {
  const Rows found = PENSTOCK_TRY(connection.run_often(find_table, {identifier(name.schema, name.name)}));
  if (found.empty()) return std::optional<TargetTable>();
  const Rows::Row head = found.front();
  if ((head[3] != "r" && head[3] != "p") || head[1] == "pg_catalog" || head[2] == "penstock_marks" ||
      head[2] == "penstock_tables")
    return record_error(quoted(name.label()) + " is not a table that can be written", "choose another with `table`");
  TargetTable table{.oid = head.oid(0),
                    .target = {.name = {head.text(1), head.text(2)}, .is_order_sensitive = head.flag(4)},
                    .sql_name = identifier(head[1], head[2]),
                    .is_partitioned = head[3] == "p",
                    .takes_copy = !head.flag(5)};

  std::map<std::int64_t, std::size_t> places;
  const Rows columns = PENSTOCK_TRY(connection.run_often(list_target_columns, {head.text(0)}));
  table.layout = layout_of(columns);
  for (const Rows::Row row : columns) {
    places[row.number(0)] = table.types.size();
    table.types.push_back(PENSTOCK_TRY(types.find(connection, row.oid(2), static_cast<std::int32_t>(row.number(3)))));
    table.target.columns.push_back({row.text(1), table.types.back().declared, !row.flag(4), row.flag(5)});
    table.is_fixed.push_back(row.flag(6));
  }
  table.types.shrink_to_fit();
  table.target.columns.shrink_to_fit();
  Oid index = 0;
  for (const Rows::Row row : PENSTOCK_TRY(connection.run_often(list_unique_keys, {head.text(0)}))) {
    if (std::exchange(index, row.oid(0)) != row.oid(0)) table.target.unique_keys.emplace_back();
    table.target.unique_keys.back().push_back(places[row.number(1)]);
  }
  return std::optional(std::move(table));
}

}  // namespace penstock::postgres
