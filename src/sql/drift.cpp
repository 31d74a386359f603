#include "sql/drift.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/field_attributes.hpp"
#include "core/text.hpp"

namespace penstock::sql {
namespace {

using Kind = DeclaredType::Kind;

bool is_integer(Kind kind) { return kind >= Kind::tinyint && kind <= Kind::bigint; }

DeclaredType as_decimal(const DeclaredType& type) {
  switch (type.kind) {
    case Kind::tinyint: return {Kind::decimal, 3, 0};
    case Kind::smallint: return {Kind::decimal, 5, 0};
    case Kind::integer: return {Kind::decimal, 10, 0};
    case Kind::bigint: return {Kind::decimal, 19, 0};
    default: return type;
  }
}

DeclaredType widest_decimal(const DeclaredType& one, const DeclaredType& other) {
  if (!one.precision || !other.precision) return {Kind::decimal};
  const std::int32_t scale = std::max(one.scale.value_or(0), other.scale.value_or(0));
  const std::int32_t whole =
      std::max(*one.precision - one.scale.value_or(0), *other.precision - other.scale.value_or(0));
  return {Kind::decimal, whole + scale, scale};
}

std::string label(const DeclaredType& type) { return type.native.empty() ? sql_name(type) : std::string(type.native); }

/// A copy under another name is noted by both names, so that its retyping is seen, but its absence is no drop.
std::string seen_name(const Column& column) {
  return column.lineage.copy_of == column.name ? column.name : column.name + " = " + column.lineage.copy_of;
}

/// The type that a column or its value declares, with the figures of the field attributes.
DeclaredType declared_type(const Column* column, Value value, const ValuePool& values) {
  const Annotation& annotation = values.annotation_of(value);
  DeclaredType type = column != nullptr && column->type.kind != Kind::undeclared ? column->type : annotation.type;
  for (const auto& [name, text] : annotation.attributes) {
    const std::optional<std::int32_t> figure = parse_number<std::int32_t>(text);
    if (!figure || (name != attribute_name::precision && name != attribute_name::scale)) continue;
    if (type.kind == Kind::undeclared && value.is(Type::decimal)) type.kind = Kind::decimal;
    if (type.kind == Kind::decimal) (name == attribute_name::precision ? type.precision : type.scale) = figure;
  }
  return type;
}

class Planner {
 public:
  Planner(const Target& target, const SeenColumns& before, DriftPolicy policy, const Dialect& dialect)
      : target_(target), before_(before), policy_(policy), dialect_(dialect) {}

  Result<Drift> plan(std::span<const Column> wanted) && {
    for (const auto& [name, type] : before_) {
      if (std::ranges::count(wanted, name, &Column::name) == 0) PENSTOCK_TRY(plan_dropped(name));
    }
    for (const Column& column : wanted) {
      const std::optional<std::size_t> index = find_column(target_, column.name);
      PENSTOCK_TRY(index ? plan_existing(column, target_.columns[*index]) : plan_new(column));
    }
    return std::move(drift_);
  }

 private:
  [[nodiscard]] bool may_extend() const { return target_.is_ours || policy_ != DriftPolicy::stop; }

  [[nodiscard]] Error stop(const std::string& what, const Alteration& by_hand, std::string_view other_way = {}) const {
    return fatal_error(
        fmt::format("table {}: {}", quoted(target_.name.label()), what),
        fmt::format("run `{}` in the destination{}, or set `drift` to keep or apply, which is the only way "
                    "if the same transaction wrote rows before the change",
                    dialect_.sql_for(target_, by_hand), other_way));
  }

  /// For a change that could lose data.
  Status follow_policy(const std::string& what, const Alteration& alteration, std::string_view other_way = {}) {
    if (policy_ == DriftPolicy::stop) return stop(what, alteration, other_way);
    if (policy_ == DriftPolicy::apply) drift_.alterations.push_back(alteration);
    if (policy_ == DriftPolicy::keep) drift_.kept.push_back(what);
    return {};
  }

  Status plan_dropped(const std::string& name) {
    const std::optional<std::size_t> index = find_column(target_, name);
    if (!index) return {};
    const Target::Column& column = target_.columns[*index];
    PENSTOCK_TRY(follow_policy("the source dropped or renamed column " + quoted(name),
                               {Alteration::Kind::drop, {column.name}}, " (or rename it there)"));
    if (policy_ == DriftPolicy::keep && !column.nullable)
      drift_.alterations.push_back({Alteration::Kind::allow_null, {column.name}});
    return {};
  }

  Status plan_new(const Column& column) {
    const std::string what = "it has no column " + quoted(column.name);
    if (column.type.kind == Kind::undeclared) {
      return record_error(
          fmt::format("table {}: {}, and the field has no declared type", quoted(target_.name.label()), what),
          "add the column, or declare the field under the source's `attributes`");
    }
    PENSTOCK_TRY(dialect_.check_name(column.name));
    Alteration addition{Alteration::Kind::add, column};
    // A step may begin to copy a column long after the source gained it.
    if (column.lineage.copy_of != column.name) addition.column.lineage.in_older_rows.reset();
    if (!may_extend()) return stop(what + ", and Penstock did not create it", addition);
    drift_.alterations.push_back(addition);
    return {};
  }

  Status plan_existing(const Column& wanted, const Target::Column& column) {
    if (column.is_generated) return {};
    if (target_.is_ours && wanted.nullable && !column.nullable && !is_in_key(column))
      drift_.alterations.push_back({Alteration::Kind::allow_null, {column.name}});
    if (wanted.type.kind == Kind::undeclared || wanted.type == column.type) return {};

    // A source that retypes a column may change its values too, and logs nothing of that.
    const auto seen = before_.find(seen_name(wanted));
    const bool was_retyped = seen != before_.end() && seen->second != label(wanted.type);
    if (!was_retyped && !target_.is_ours) return {};  // Its owner chose the type. Each value must fit or is refused.

    const std::optional<DeclaredType> wide = widest(column.type, wanted.type);
    const Alteration retyping{Alteration::Kind::retype, {column.name, wanted.type}};
    const std::string what = fmt::format("column {} is {} here and {} in the source", quoted(column.name),
                                         label(column.type), label(wanted.type));
    if (!wide || (was_retyped && *wide != wanted.type && !only_widened(seen->second, wanted.type)))
      return follow_policy(what, retyping);
    if (*wide == column.type) return {};
    if (!may_extend()) return stop(what, retyping);
    drift_.alterations.push_back({Alteration::Kind::retype, {column.name, dialect_.stored_type(*wide)}});
    return {};
  }

  static bool only_widened(const std::string& old_type, const DeclaredType& now) {
    const Result<DeclaredType> old = parse_sql_type(old_type);
    return old.ok() && widest(*old, now) == now;
  }

  [[nodiscard]] bool is_in_key(const Target::Column& column) const {
    const auto index = static_cast<std::size_t>(&column - target_.columns.data());
    return std::ranges::any_of(target_.unique_keys,
                               [&](const ColumnSet& key) { return std::ranges::count(key, index) > 0; });
  }

  const Target& target_;
  const SeenColumns& before_;
  DriftPolicy policy_;
  const Dialect& dialect_;
  Drift drift_;
};

}  // namespace

std::optional<DeclaredType> widest(const DeclaredType& one, const DeclaredType& other) {
  if (one == other) return one;
  if (!one.native.empty() || !other.native.empty()) return std::nullopt;
  const auto [low, high] = std::minmax(one.kind, other.kind);
  if (is_integer(low) && is_integer(high)) return DeclaredType{high};
  if (high == Kind::decimal && (low == high || is_integer(low)))
    return widest_decimal(as_decimal(one), as_decimal(other));
  if (low == Kind::real && high == Kind::double_precision) return DeclaredType{high};
  // A longer CHAR pads its values, and VARCHAR drops that padding, as the source does when it makes the same change.
  if (low != high && (low != Kind::character || high != Kind::varchar)) return std::nullopt;
  return DeclaredType{high, one.precision && other.precision ? std::max(one.precision, other.precision) : std::nullopt};
}

std::optional<std::size_t> find_column(const Target& target, std::string_view name) {
  const auto& columns = target.columns;
  auto found = std::ranges::find(columns, name, &Target::Column::name);
  if (found == columns.end() && !target.is_ours) {
    const auto is_alike = [lowered = to_lower(name)](const Target::Column& each) {
      return to_lower(each.name) == lowered;
    };
    if (std::ranges::count_if(columns, is_alike) == 1) found = std::ranges::find_if(columns, is_alike);
  }
  return found == columns.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - columns.begin()));
}

TableSchema wanted_schema(const Change& change, const Dialect& dialect) {
  TableSchema schema;
  if (change.kind == Change::Kind::declare) {
    schema = *change.declared;
  } else {
    const Value row = change.kind == Change::Kind::remove ? change.old_row : change.row;
    const Shape& shape = row.shape();
    schema.columns.reserve(shape.names.size());
    for (std::size_t index = 0; index < shape.names.size(); ++index) {
      const std::string_view name = shape.names[index];
      const Column* column = change.declared == nullptr ? nullptr
                             : index < change.declared->columns.size() && change.declared->columns[index].name == name
                                 ? &change.declared->columns[index]
                                 : change.declared->find(name);
      schema.columns.push_back(column != nullptr ? *column : Column{std::string(name)});
      schema.columns.back().type = declared_type(column, row.items()[index], *change.values);
    }
    if (change.key.is(Type::map)) {
      for (const std::string_view name : change.key.shape().names) schema.key.push_back(shape.index_of(name));
    }
  }
  for (std::size_t index = 0; index < schema.columns.size(); ++index) {
    const std::size_t key_size = std::ranges::count(schema.key, index) > 0 ? schema.key.size() : 0;
    schema.columns[index] = dialect.stored_column(std::move(schema.columns[index]), key_size);
  }
  return schema;
}

Status check_creatable(const TableName& name, const TableSchema& schema, const Dialect& dialect) {
  for (const Column& column : schema.columns) {
    PENSTOCK_TRY(dialect.check_name(column.name));
    if (column.type.kind != Kind::undeclared) continue;
    return fatal_error(
        fmt::format("table {} does not exist, and field {} has no declared type to create it with",
                    quoted(name.label()), quoted(column.name)),
        "create the table, declare the field under the source's `attributes`, or compute it with sql:cast");
  }
  return {};
}

Status check_unique_key(const Target& target, const ColumnSet& key, const Dialect& dialect) {
  if (std::ranges::count(target.unique_keys, key) > 0) return {};
  std::vector<std::string> names;
  for (const std::size_t column : key) names.push_back(quoted(target.columns[column].name));
  return fatal_error(fmt::format("table {} has no unique key on {}, which the records have as their key",
                                 quoted(target.name.label()), join(names, ", ")),
                     "run `" + dialect.sql_to_add_key(target, key) + "`, and drop any key that no longer holds");
}

SeenColumns seen_in(std::span<const Column> columns) {
  SeenColumns seen;
  for (const Column& column : columns) {
    if (!column.lineage.copy_of.empty()) seen.emplace(seen_name(column), label(column.type));
  }
  return seen;
}

Result<Drift> plan_drift(const Target& target, std::span<const Column> wanted, const SeenColumns& before,
                         DriftPolicy policy, const Dialect& dialect) {
  return Planner(target, before, policy, dialect).plan(wanted);
}

}  // namespace penstock::sql
