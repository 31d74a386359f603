#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/catalog.hpp"
#include "connectors/postgres/destination_settings.hpp"
#include "connectors/postgres/publication.hpp"
#include "connectors/postgres/source_settings.hpp"
#include "connectors/postgres/target_catalog.hpp"
#include "core/text.hpp"

namespace penstock::postgres {
namespace {

constexpr const char* list_browsable_tables = R"(
  SELECT nspname, relname, pg_table_is_visible(c.oid)
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p') AND NOT relispartition AND relpersistence = ANY ($1::"char"[])
    AND nspname NOT IN ('pg_catalog', 'information_schema') AND relname NOT IN ('penstock_marks', 'penstock_tables')
  ORDER BY 3 DESC, 1, 2)";

/// Quoted where a setting would take it apart, or for a pattern.
std::string part_of_name(std::string_view name) {
  return std::ranges::all_of(name, is_ascii_word) ? std::string(name) : identifier(name);
}

class Catalog : public TableCatalog {
 protected:
  explicit Catalog(Connection connection) : connection_(std::move(connection)) {}

  /// `persistences` are values of pg_class.relpersistence. Tables in `schema`, or else on the search path, go by their
  /// name alone.
  Result<std::vector<std::string>> names(const std::string& persistences, std::string_view schema) {
    std::vector<std::string> names;
    for (const Rows::Row row : PENSTOCK_TRY(connection_.run(list_browsable_tables, {persistences}))) {
      const bool needs_schema = schema.empty() ? !row.flag(2) : row[0] != schema;
      names.push_back((needs_schema ? part_of_name(row[0]) + "." : "") + part_of_name(row[1]));
    }
    return names;
  }

  Result<SourceTable> look_up(const TableRef& table) {
    std::vector<SourceTable> found = PENSTOCK_TRY(describe_tables(connection_, {&table, 1}));
    if (found.empty()) return config_error("table " + quoted(table.name.label()) + " has no columns");
    return std::move(found.front());
  }

  Result<TableSchema> schema_of(const SourceTable& table, std::span<const SourceColumn> columns) {
    TableSchema schema{{table.name.schema, table.name.name}};
    for (const SourceColumn& column : columns) {
      DeclaredType type = PENSTOCK_TRY(types_.find(connection_, column.type, column.modifier)).portable();
      if (type.precision == any_length) type.precision.reset();
      schema.columns.push_back(
          {column.name, type, !column.is_not_null, column.generation != 0 ? "GENERATED ALWAYS" : column.default_value});
    }
    for (const std::string& part : table.key) {
      const auto column = std::ranges::find(columns, part, &SourceColumn::name);
      schema.key.push_back(static_cast<std::size_t>(column - columns.begin()));
    }
    if (std::ranges::count(schema.key, columns.size()) > 0) schema.key.clear();
    return schema;
  }

  Connection& connection() { return connection_; }
  TypeCatalog& types() { return types_; }

 private:
  Connection connection_;
  TypeCatalog types_;
};

/// Describes a table by the columns that its records have.
class SourceCatalog final : public Catalog {
 public:
  SourceCatalog(Connection opened, std::string publication)
      : Catalog(std::move(opened)), publication_(std::move(publication)) {}

  Result<std::vector<std::string>> list() override { return names("{p}", ""); }

  Result<TableSchema> describe(const std::string& name) override {
    const Selection selection = PENSTOCK_TRY(select_tables(connection(), {&name, 1}));
    if (!selection.missing.empty()) return selection.missing.front();
    if (selection.tables.size() != 1) return config_error(quoted(name) + " is not one table", "name one");
    const SourceTable table = PENSTOCK_TRY(look_up(selection.tables.front()));
    const Publication publication = PENSTOCK_TRY(Publication::read(connection(), publication_));
    return schema_of(table, publication.columns_of(table));
  }

 private:
  std::string publication_;
};

class DestinationCatalog final : public Catalog {
 public:
  DestinationCatalog(Connection opened, std::string schema) : Catalog(std::move(opened)), schema_(std::move(schema)) {}

  Result<std::vector<std::string>> list() override { return names("{p,u}", schema_); }

  Result<TableSchema> describe(const std::string& name) override {
    sql::TableName given = sql::parse_table_name(name, /*folds_case=*/false).value_or(sql::TableName{.name = name});
    if (given.schema.empty()) given.schema = schema_;
    const std::optional<TargetTable> target = PENSTOCK_TRY(describe_target(connection(), types(), given));
    if (!target) return config_error("there is no table " + quoted(given.label()), "its letter case counts");
    const SourceTable table = PENSTOCK_TRY(look_up({target->oid, target->target.name}));
    TableSchema schema = PENSTOCK_TRY(schema_of(table, table.columns));
    if (schema.key.empty() && !target->target.unique_keys.empty()) schema.key = target->target.unique_keys.front();
    return schema;
  }

 private:
  std::string schema_;
};

}  // namespace

Result<std::unique_ptr<TableCatalog>> SourceSettings::open_catalog(const Context& context) const {
  Connection connection = PENSTOCK_TRY(Connection::open(url, Connection::Mode::sql, context.stop));
  return std::unique_ptr<TableCatalog>(std::make_unique<SourceCatalog>(std::move(connection), publication));
}

Result<std::unique_ptr<TableCatalog>> DestinationSettings::open_catalog(const Context& context) const {
  Connection connection = PENSTOCK_TRY(Connection::open(url, Connection::Mode::sql, context.stop));
  return std::unique_ptr<TableCatalog>(std::make_unique<DestinationCatalog>(std::move(connection), schema));
}

}  // namespace penstock::postgres
