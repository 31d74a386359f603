#include "pipeline/columns/row_plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "core/text.hpp"
#include "expr/nodes.hpp"

namespace penstock::columns {
namespace {

std::vector<std::string_view> renamed(std::span<const Attribute> attributes, std::span<const std::size_t> places,
                                      const Shape& shape, Arena& arena) {
  std::vector<std::string_view> names(shape.names.begin(), shape.names.end());
  for (std::size_t index = 0; index < attributes.size(); ++index) {
    const std::string_view name = attributes[index].name;
    if (places[index] != Shape::absent && !bytes::equal(names[places[index]], name))
      names[places[index]] = arena.copy(name);
  }
  return names;
}

/// If every column is declared they take the declared order, which so holds for rows that lack some or mix them up.
std::vector<std::size_t> pick_columns(std::span<const Attribute> attributes, std::span<const std::size_t> places,
                                      std::size_t count) {
  std::vector<std::size_t> declared;
  declared.reserve(count);
  std::vector<std::size_t> kept(count);
  std::iota(kept.begin(), kept.end(), 0);
  for (std::size_t index = 0; index < attributes.size(); ++index) {
    if (places[index] == Shape::absent) continue;
    if (attributes[index].is_active) {
      declared.push_back(places[index]);
    } else {
      kept[places[index]] = Shape::absent;
    }
  }
  std::erase(kept, Shape::absent);
  return declared.size() == kept.size() ? declared : kept;
}

Error no_such_column(const Attribute& attribute, const Shape& shape, const Declaration& declaration) {
  const std::vector<std::string> names(shape.names.begin(), shape.names.end());
  const bool has_header = declaration.has_text_header;
  return record_error(std::string(has_header ? "the header" : "the table") + " has no column " +
                          quoted(attribute.name) + ", which `attributes` declares",
                      declaration.is_bound && !has_header
                          ? "bind the table again; or, if this change is older than the column, copy the table again "
                            "with `penstock pipelines snapshot`"
                          : suggest(attribute.name, names));
}

}  // namespace

Result<std::vector<std::size_t>> find_fields(std::span<const Attribute> attributes, const Shape& shape, Arena& arena) {
  std::vector<std::size_t> places;
  places.reserve(attributes.size());
  std::unordered_multimap<std::string, std::size_t> by_folded_name;
  for (const Attribute& attribute : attributes) {
    const std::size_t next = places.empty() ? 0 : places.back() + 1;  // Most often they come in order.
    const bool is_next = next < shape.names.size() && shape.names[next] == attribute.name;
    std::size_t& place = places.emplace_back(is_next ? next : shape.index_of(attribute.name));
    // An expression may read a field whose name is its own but for the case.
    if (place != Shape::absent || (attribute.is_computed() && attribute.is_active)) continue;
    for (std::size_t index = by_folded_name.size(); index < shape.names.size(); ++index) {
      by_folded_name.emplace(folded_name(shape.names[index], arena), index);
    }
    const auto [first, end] = by_folded_name.equal_range(folded_name(attribute.name, arena));
    if (first == end) continue;
    if (std::next(first) != end) {
      return record_error("attribute " + quoted(attribute.name) + " fits both " + quoted(shape.names[first->second]) +
                              " and " + quoted(shape.names[std::next(first)->second]),
                          "write its name exactly as one of them");
    }
    place = first->second;
  }
  return places;
}

const Column* column_for(const TableSchema* table, const Shape& shape, std::size_t place) {
  if (table == nullptr) return nullptr;
  const bool is_in_place = place < table->columns.size() && table->columns[place].name == shape.names[place];
  return is_in_place ? &table->columns[place] : table->find(shape.names[place]);
}

std::vector<std::string_view> names_of(const TableSchema& table) {
  std::vector<std::string_view> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.emplace_back(column.name);
  return names;
}

bool is_database_column_of(const Column& column, const DeclaredType& declared) {
  const DeclaredType& own = column.type;
  const bool has_no_limit = !declared.precision && own.precision == std::numeric_limits<std::int32_t>::max();
  return !column.lineage.copy_of.empty() && own.kind == declared.kind && own.scale == declared.scale &&
         (own.precision == declared.precision || has_no_limit);
}

bool stays_as_read(const Column& column, const Attribute& attribute) {
  const bool has_no_use = attribute.use == Attribute::Use::none && !column.lineage.copy_of.empty();
  return !attribute.is_computed() && (has_no_use || is_database_column_of(column, attribute.type));
}

Status check_bound_key(const Declaration& declaration, const RowPlan& plan, const Shape& shape,
                       const TableSchema& table) {
  std::vector<std::string> declared;
  for (std::size_t index = 0; index < plan.places.size(); ++index) {
    const std::size_t place = plan.places[index];
    if (!declaration.attributes[index].is_key) continue;
    declared.emplace_back(quoted(place < shape.names.size() ? shape.names[place] : plan.working->names[place]));
  }
  std::vector<std::string> real;
  real.reserve(table.key.size());
  for (const std::size_t index : table.key) real.push_back(quoted(table.columns[index].name));
  const auto is_declared = [&](const std::string& name) { return std::ranges::count(declared, name) > 0; };
  if (declared.empty() || std::ranges::all_of(real, is_declared)) return {};
  return fatal_error("the table's key is " + join(real, ", ") + ", but `attributes` declares " + join(declared, ", ") +
                         ", so rows could overwrite each other",
                     "bind the table again, and check the keys of its targets; to key a copy by other columns, set "
                     "`key` on the target alone");
}

Error no_columns(Value image) {
  return record_error("`attributes` needs rows, but the record holds " + std::string(name_of(image.type())),
                      "give the source a format that has columns, such as `format: json` or `format: csv`");
}

Result<RowPlan> plan_row(const Declaration& declaration, const Shape& shape, const TableSchema* table,
                         ValuePool& values) {
  const std::span<const Attribute> attributes = declaration.attributes;
  RowPlan plan{.places = PENSTOCK_TRY(find_fields(attributes, shape, values.arena()))};
  std::vector<std::string_view> names = renamed(attributes, plan.places, shape, values.arena());
  for (std::size_t index = 0; index < attributes.size(); ++index) {
    const Attribute& attribute = attributes[index];
    if (plan.places[index] != Shape::absent || !attribute.is_active) continue;
    if (!attribute.is_computed() &&
        (declaration.has_text_header || (table != nullptr && table->find(attribute.name) == nullptr))) {
      if (attribute.use != Attribute::Use::read) continue;
      return no_such_column(attribute, shape, declaration);
    }
    plan.places[index] = names.size();
    names.push_back(values.arena().copy(std::string_view(attribute.name)));
  }
  plan.working = PENSTOCK_TRY(values.shape(names));
  plan.picks = pick_columns(attributes, plan.places, names.size());
  names.clear();
  for (const std::size_t place : plan.picks) names.push_back(plan.working->names[place]);
  plan.output = PENSTOCK_TRY(values.shape(names));
  return plan;
}

Result<RowPlan> plan_key(const Declaration& declaration, const Shape& shape, ValuePool& values) {
  RowPlan plan{.places = PENSTOCK_TRY(find_fields(declaration.attributes, shape, values.arena()))};
  plan.working = PENSTOCK_TRY(values.shape(renamed(declaration.attributes, plan.places, shape, values.arena())));
  plan.output = plan.working;
  return plan;
}

TableSchema derive_schema(const Declaration& declaration, const RowPlan& plan, const Shape& shape,
                          const TableSchema* table, std::string_view collection) {
  TableSchema working;
  working.columns.reserve(plan.working->names.size());
  for (std::size_t place = 0; place < plan.working->names.size(); ++place) {
    const bool was_read = place < shape.names.size();
    const Column* known = was_read ? column_for(table, shape, place) : nullptr;
    Column& column = working.columns.emplace_back(known != nullptr ? *known : Column());
    column.name = plan.working->names[place];
    if (was_read && declaration.has_text_header) column.type = {DeclaredType::Kind::varchar};
  }

  std::vector<std::size_t> key_places;
  for (const bool computed : {false, true}) {
    for (std::size_t index = 0; index < plan.places.size(); ++index) {
      const Attribute& attribute = declaration.attributes[index];
      if (attribute.is_key && !computed) key_places.push_back(plan.places[index]);
      if (!attribute.is_active || attribute.is_computed() != computed || plan.places[index] == Shape::absent) continue;
      Column& column = working.columns[plan.places[index]];
      if (declaration.is_bound && stays_as_read(column, attribute)) {
        if (attribute.not_null && attribute.use != Attribute::Use::none) column.nullable = false;
        continue;
      }
      if (attribute.expression) {
        const expr::Program& program = attribute.expression->program();
        column = {.name = column.name, .type = program.root->type(working), .lineage = program.lineage(working)};
      } else if (computed) {
        const Column* copied = expr::column_at(working, *attribute.path);
        column = {.name = column.name, .type = copied != nullptr ? copied->type : DeclaredType()};
        if (copied != nullptr) column.lineage = copied->lineage;
      }
      const bool is_unchanged = is_database_column_of(column, attribute.type);
      if (attribute.type.kind != DeclaredType::Kind::undeclared && !(is_unchanged && declaration.is_bound)) {
        column = {.name = column.name,
                  .type = attribute.type,
                  .lineage = is_unchanged && declaration.is_in_mapping ? column.lineage
                                                                       : Lineage{.varies = column.lineage.varies}};
      }
      if (attribute.not_null) column.nullable = false;
    }
  }
  if (key_places.empty() && table != nullptr) {
    for (const std::size_t index : table->key) key_places.push_back(shape.index_of(table->columns[index].name));
  }

  TableSchema schema{{std::string(collection.empty() ? declaration.source_id : collection)}};
  if (table != nullptr && !table->qualified_name.empty()) schema.qualified_name = table->qualified_name;
  schema.columns.reserve(plan.picks.size());
  for (const std::size_t place : plan.picks) schema.columns.push_back(std::move(working.columns[place]));
  for (const std::size_t place : key_places) {
    schema.key.push_back(static_cast<std::size_t>(std::ranges::find(plan.picks, place) - plan.picks.begin()));
  }
  // What is left of a key that lost a column is no key.
  if (std::ranges::count(schema.key, plan.picks.size()) > 0) schema.key.clear();
  return schema;
}

}  // namespace penstock::columns
