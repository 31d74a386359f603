#include "sql/reading/catalog.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "clients/odbc/exact_query.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"

namespace penstock::sql {
namespace {

using Listing = odbc::Connection::Listing;

std::string text_at(Value row, std::size_t column) {
  const Value value = row.items()[column];
  return value.is(Type::text) ? std::string(value.chars()) : "";
}

bool is_system_schema(const std::string& schema, odbc::Vendor vendor) {
  if (vendor == odbc::Vendor::postgresql) return schema == "information_schema" || schema == "pg_catalog";
  static const std::set<std::string> names{"information_schema", "sys", "system", "cdc", "syscat", "sysibm", "sysstat"};
  return names.contains(to_lower(schema));
}

bool part_fits(std::string_view pattern, const std::string& name) {
  std::string glob;
  for (const char byte : pattern) glob += byte == '%' || byte == '*' ? std::string("*") : std::string{'\\', byte};
  return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

std::string quoted_part(std::string_view name) {
  if (std::ranges::all_of(name, is_ascii_word)) return std::string(name);
  std::string text = "\"";
  for (const char byte : name) text.append(byte == '"' ? 2 : 1, byte);
  return text + '"';
}

/// Rows with a table's catalogue, schema, name and type.
Result<odbc::Statement> ask_for_tables(odbc::Connection& connection) {
  // The driver would list each partition beside its table.
  if (connection.vendor() == odbc::Vendor::postgresql) {
    return connection.query(
        "SELECT '' AS c, nspname, relname, CASE WHEN relkind IN ('r', 'p') AND NOT relispartition THEN 'TABLE' ELSE "
        "'VIEW' END AS t FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
        "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'");
  }
  // The driver would list every database.
  if (connection.vendor() == odbc::Vendor::mariadb) {
    return connection.query(
        "SELECT '' AS c, '' AS s, table_name, IF(table_type IN ('BASE TABLE', 'SYSTEM VERSIONED'), 'TABLE', 'VIEW') "
        "AS t FROM information_schema.tables WHERE table_schema = DATABASE()");
  }
  // The driver would take a locked database for an empty one.
  if (connection.vendor() == odbc::Vendor::sqlite) {
    return connection.query(
        "SELECT '' AS c, '' AS s, name, upper(type) AS t FROM sqlite_master "
        "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'");
  }
  return connection.list(Listing::tables, "", "%");
}

/// Finds the tables that a pattern names, without trying it on each if it ends in a plain name.
class TableIndex {
 public:
  explicit TableIndex(std::span<const ListedTable> tables) {
    for (const ListedTable& table : tables) by_name_.emplace(to_lower(table.name.name), &table);
  }

  [[nodiscard]] std::vector<const ListedTable*> named_by(std::string_view pattern) const {
    const std::string name = parse_table_name(trim(pattern), /*folds_case=*/false).value_or(TableName()).name;
    const bool is_plain = name.find_first_of("*%") == std::string::npos && std::ranges::all_of(name, is_ascii);
    auto [next, end] = is_plain ? by_name_.equal_range(to_lower(name)) : std::pair(by_name_.begin(), by_name_.end());
    std::vector<const ListedTable*> found;
    for (; next != end; ++next) {
      if (names_table(pattern, next->second->name)) found.push_back(next->second);
    }
    return found;
  }

 private:
  std::multimap<std::string, const ListedTable*> by_name_;
};

class Catalog final : public TableCatalog {
 public:
  explicit Catalog(odbc::Connection connection) : connection_(std::move(connection)) {}

  Result<std::vector<std::string>> list() override {
    std::vector<std::string> names;
    for (const ListedTable& table : PENSTOCK_TRY(list_tables(connection_))) names.push_back(setting_name(table.name));
    return names;
  }

  Result<TableSchema> describe(const std::string& name) override {
    const std::vector<TableName> tables =
        PENSTOCK_TRY(choose_tables(PENSTOCK_TRY(list_tables(connection_)), {&name, 1}, {}));
    if (tables.size() != 1) return config_error(quoted(name) + " is not one table", "name one");
    return describe_table(connection_, tables.front());
  }

 private:
  odbc::Connection connection_;
};

}  // namespace

bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*%") != std::string_view::npos && pattern.find('"') == std::string_view::npos;
}

std::string setting_name(const TableName& table) {
  return (table.schema.empty() ? "" : quoted_part(table.schema) + ".") + quoted_part(table.name);
}

std::unique_ptr<TableCatalog> make_table_catalog(odbc::Connection connection) {
  return std::make_unique<Catalog>(std::move(connection));
}

Result<std::vector<ListedTable>> list_tables(odbc::Connection& connection) {
  ValuePool values;
  std::vector<ListedTable> tables;
  for (const Value row : PENSTOCK_TRY(PENSTOCK_TRY(ask_for_tables(connection)).fetch_all(values))) {
    ListedTable table{{text_at(row, 1), text_at(row, 2)}, text_at(row, 3) == "VIEW"};
    if (!is_system_schema(table.name.schema, connection.vendor()) &&
        !to_lower(table.name.name).starts_with("penstock_"))
      tables.push_back(std::move(table));
  }
  std::ranges::sort(tables, {}, &ListedTable::name);
  return tables;
}

std::vector<std::string> tables_of(std::span<const odbc::ResultColumn> columns) {
  std::vector<std::string> tables;
  for (const odbc::ResultColumn& column : columns) {
    if (!column.table.empty() && std::ranges::count(tables, column.table) == 0) tables.push_back(column.table);
  }
  return tables;
}

TableSchema schema_of(std::span<const odbc::ResultColumn> columns, const TableName& name,
                      std::span<const std::string> key) {
  TableSchema schema;
  if (!name.schema.empty()) schema.qualified_name.push_back(name.schema);
  if (!name.name.empty()) schema.qualified_name.push_back(name.name);
  for (const odbc::ResultColumn& column : columns)
    schema.columns.push_back({column.name, column.type, column.nullable, std::nullopt, {.copy_of = column.name}});
  for (const std::string& part : key)
    schema.key.push_back(
        static_cast<std::size_t>(std::ranges::find(columns, part, &odbc::ResultColumn::name) - columns.begin()));
  if (std::ranges::count(schema.key, columns.size()) > 0) schema.key.clear();
  for (const std::size_t place : schema.key) schema.columns[place].nullable = false;
  return schema;
}

Result<std::vector<std::string>> primary_key_of(odbc::Connection& connection, const TableName& name) {
  ValuePool values;
  std::map<std::int64_t, std::string> parts;
  for (const Value row :
       PENSTOCK_TRY(PENSTOCK_TRY(connection.list(Listing::primary_key, name.schema, name.name)).fetch_all(values)))
    parts[PENSTOCK_TRY(expr::to_integer(row.items()[4], values))] = text_at(row, 3);
  std::vector<std::string> key;
  key.reserve(parts.size());
  for (auto& [place, column] : parts) key.push_back(std::move(column));
  return key;
}

Result<std::vector<odbc::ResultColumn>> columns_of(odbc::Connection& connection, const TableName& name,
                                                   std::span<const std::string> wanted) {
  std::string from = connection.identifier(name.schema, name.name);
  std::string list;
  for (const std::string& column : wanted) list += (list.empty() ? "" : ", ") + connection.identifier(column);
  if (!list.empty()) from = "(SELECT " + list + " FROM " + from + ") penstock_columns";
  return odbc::describe_all(connection, from + " WHERE 1 = 0");
}

Result<bool> has_index_on(odbc::Connection& connection, const TableName& table, const std::string& column) {
  constexpr std::size_t ordinal = 7;
  constexpr std::size_t column_name = 8;
  ValuePool values;
  const std::vector<Value> parts =
      PENSTOCK_TRY(PENSTOCK_TRY(connection.list(Listing::indexes, table.schema, table.name)).fetch_all(values));
  return std::ranges::any_of(parts, [&](Value part) {
    return identical(part.items()[ordinal], Value::of_integer(1)) &&
           identical(part.items()[column_name], Value::of_text(column));
  });
}

Result<TableSchema> describe_table(odbc::Connection& connection, const TableName& name) {
  const std::vector<std::string> key = PENSTOCK_TRY(primary_key_of(connection, name));
  return schema_of(PENSTOCK_TRY(columns_of(connection, name)), name, key);
}

bool names_table(std::string_view pattern, const TableName& table) {
  pattern = trim(pattern);
  const std::optional<TableName> parts = parse_table_name(pattern, /*folds_case=*/false);
  if (!parts) return false;
  const bool is_schema_exact = pattern.starts_with('"');
  return (parts->schema.empty() ||
          (is_schema_exact ? parts->schema == table.schema : part_fits(parts->schema, table.schema))) &&
         (pattern.ends_with('"') ? parts->name == table.name : part_fits(parts->name, table.name));
}

Result<std::vector<TableName>> choose_tables(std::span<const ListedTable> listed, std::span<const std::string> patterns,
                                             std::span<const std::string> exclusions) {
  const TableIndex index(listed);
  std::set<const ListedTable*> excluded;
  for (const std::string& pattern : exclusions)
    std::ranges::copy(index.named_by(pattern), std::inserter(excluded, excluded.end()));
  std::set<TableName> chosen;
  for (const std::string& pattern : patterns) {
    std::vector<std::string> labels;
    for (const ListedTable* table : index.named_by(pattern)) {
      if (table->is_view && has_wildcard(pattern)) continue;
      labels.push_back(table->name.label());
      if (!excluded.contains(table)) chosen.insert(table->name);
    }
    if (has_wildcard(pattern) || labels.size() == 1) continue;
    if (labels.size() > 1) {
      return config_error(quoted(pattern) + " may be any of " + join(labels, ", "),
                          "add its schema, or put it in double quotes so that its letter case counts");
    }
    if (!listed.empty() && listed.back().name.schema.empty() && pattern.find('.') != std::string::npos)
      return config_error("there is no table " + quoted(pattern),
                          "name just the table, and its database in `connection`");
    for (const ListedTable& table : listed)
      labels.push_back(pattern.find('.') == std::string::npos ? table.name.name : table.name.label());
    const std::optional<std::string> near = nearest(pattern, labels);
    return config_error("there is no table " + quoted(pattern), near
                                                                    ? "did you mean " + quoted(*near) + "?"
                                                                    : "check its name, and that this user may read it");
  }
  if (chosen.empty())
    return config_error("`tables` names no table", "check the patterns, and that this user may read the tables");
  return std::vector(chosen.begin(), chosen.end());
}

}  // namespace penstock::sql
