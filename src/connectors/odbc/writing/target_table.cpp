#include "connectors/odbc/writing/target_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"

namespace penstock::odbc::writing {
namespace {

using Listing = Connection::Listing;
using Texts = Channel::Texts;

/// Runs one of the profile's queries about a table. An empty one gives no rows.
Result<std::vector<Texts>> ask(Channel& channel, std::string_view query, const sql::TableName& name) {
  if (query.empty()) return std::vector<Texts>();
  std::vector<Value> parameters(static_cast<std::size_t>(std::ranges::count(query, '?')), Value::of_text(name.name));
  for (std::size_t place = 0; channel.profile().catalog.has_schemas && place < parameters.size(); place += 2)
    parameters[place] = Value::of_text(name.schema);
  return channel.select(query, parameters);
}

/// For a view of the catalogue that this user or edition may lack, which gives nothing.
Result<std::optional<std::vector<Texts>>> try_to_ask(Channel& channel, std::string_view query,
                                                     const sql::TableName& name) {
  Result<std::vector<Texts>> rows = ask(channel, query, name);
  if (!rows.ok() && rows.error().kind == Error::Kind::transient) return rows.error();
  return rows.ok() && !query.empty() ? std::optional(std::move(*rows)) : std::nullopt;
}

/// A search pattern that takes in each spelling of the name, and few other tables.
std::string in_any_case(std::string name) {
  if (!std::ranges::all_of(name, is_ascii_word)) return "%";
  std::ranges::replace_if(name, is_ascii_letter, '_');
  return name;
}

void add_column(TargetTable& table, std::string name, ColumnForm form, bool nullable, std::string_view role) {
  if (nullable && form.trap == ColumnForm::Catch::null_as_now) form.trap = ColumnForm::Catch::none;
  table.target.columns.push_back({std::move(name), form.type, nullable, role == "generated"});
  table.forms.push_back(std::move(form));
  table.is_identity.push_back(role == "identity");
}

Status read_columns(Channel& channel, TargetTable& table) {
  const Profile::Catalog& catalog = channel.profile().catalog;
  const sql::TableName& name = table.target.name;
  const Vendor vendor = channel.connection().vendor();
  if (!catalog.columns.empty()) {
    for (const Texts& row : PENSTOCK_TRY(ask(channel, catalog.columns, name))) {
      add_column(table, row[0], form_named(row[1], vendor), row[2] == "YES", row[3]);
      table.target.columns.back().type_sql = row[1];
    }
    return {};
  }
  // With no roles known, the server refuses a write to such a column.
  std::map<std::string, std::string> roles;
  for (const Texts& row : PENSTOCK_TRY(try_to_ask(channel, catalog.roles, name)).value_or(std::vector<Texts>()))
    roles[row[0]] = trim(row[1]);
  const Statement empty =
      PENSTOCK_TRY(channel.connection().query("SELECT * FROM " + channel.dialect().identifier(name) + " WHERE 1 = 0"));
  for (const ResultColumn& column : empty.columns())
    add_column(table, column.name, form_described(column, vendor), column.nullable, roles[column.name]);
  return {};
}

Status read_keys(Channel& channel, sql::Target& target) {
  // The places of the standard's columns in those two listings.
  constexpr std::size_t key_column = 3, non_unique = 3, index_name = 5,
                        index_column = 8;  // NOLINT(readability-isolate-declaration)
  std::map<std::string, std::set<std::size_t>> indexes;
  const auto add = [&](const std::string& index, const std::string& column) {
    const auto found = std::ranges::find(target.columns, column, &sql::Target::Column::name);
    indexes[index].insert(static_cast<std::size_t>(found - target.columns.begin()));
  };
  for (const Texts& row : PENSTOCK_TRY(channel.list(Listing::primary_key, target.name))) add("", row[key_column]);
  for (const Texts& row : PENSTOCK_TRY(channel.list(Listing::unique_keys, target.name))) {
    if (!row[index_name].empty() && row[non_unique] != "1") add(row[index_name], row[index_column]);
  }
  for (const auto& [index, columns] : indexes) {
    const sql::ColumnSet key(columns.begin(), columns.end());
    if (columns.contains(target.columns.size())) {  // It is on an expression.
      target.is_order_sensitive = true;
    } else if (std::ranges::count(target.unique_keys, key) == 0) {
      target.unique_keys.push_back(key);
    }
  }
  return {};
}

}  // namespace

sql::TableName resolve(const Channel& channel, const sql::TableName& name) {
  if (!channel.profile().catalog.has_schemas) return {"", name.schema == "main" ? name.name : name.label()};
  return {name.schema.empty() ? channel.current_schema() : name.schema, name.name};
}

Result<std::optional<sql::TableName>> find_table(Channel& channel, const sql::TableName& name) {
  const sql::TableName sought = resolve(channel, name);
  const std::string lowered = to_lower(sought.label());
  std::set<sql::TableName> alike;
  for (const sql::TableName& pattern : {sought, {sought.schema, in_any_case(sought.name)}}) {
    for (const Texts& row : PENSTOCK_TRY(channel.list(Listing::tables, pattern))) {
      // A vendor with no schemas may have catalogues in their place.
      const sql::TableName listed{sought.schema.empty() ? "" : row[1].empty() ? row[0] : row[1], row[2]};
      if (listed == sought) return std::optional(listed);
      if (to_lower(listed.label()) == lowered) alike.insert(listed);
    }
  }
  return alike.size() == 1 ? std::optional(*alike.begin()) : std::nullopt;
}

Result<TargetTable> describe_target(Channel& channel, const sql::TableName& name) {
  const Profile::Catalog& catalog = channel.profile().catalog;
  if (!PENSTOCK_TRY(ask(channel, catalog.lacks_rollback, name)).empty()) {
    return fatal_error("table " + quoted(name.label()) + " has no transactions, so rows could be written twice",
                       "run `ALTER TABLE " + channel.dialect().identifier(name) + " ENGINE = InnoDB`");
  }
  TargetTable table{.target = {.name = name}};
  PENSTOCK_TRY(read_columns(channel, table));
  PENSTOCK_TRY(read_keys(channel, table.target));
  const auto entanglements = PENSTOCK_TRY(try_to_ask(channel, catalog.entanglements, name));
  if (!entanglements || !entanglements->empty() || table.target.unique_keys.size() > 1)
    table.target.is_order_sensitive = true;
  return table;
}

Result<bool> may_have_rows(Channel& channel, const sql::TableName& name) {
  const std::string table = channel.dialect().identifier(name);
  Result<bool> found = channel.finds(fmt::format(fmt::runtime(channel.profile().rows.first), fmt::arg("table", table),
                                                 fmt::arg("name", channel.dialect().literal(table))));
  if (!found.ok() && found.error().kind != Error::Kind::transient) return true;
  return found;
}

Result<std::optional<std::string>> sql_to_create_schema(Channel& channel, const sql::TableName& name) {
  const std::string_view query = channel.profile().catalog.find_schema;
  const bool is_missing = !query.empty() && !name.schema.empty() && name.schema != channel.current_schema() &&
                          PENSTOCK_TRY(ask(channel, query, name)).empty();
  return is_missing ? std::optional("CREATE SCHEMA " + channel.dialect().identifier(name.schema)) : std::nullopt;
}

}  // namespace penstock::odbc::writing
