#include "pipeline/mapping/computed_column.hpp"

#include <fmt/core.h>

#include "core/field_attributes.hpp"
#include "pipeline/columns/row_plan.hpp"

namespace penstock::mapping {

ComputedColumn::ComputedColumn(const std::string& component, columns::Attribute attribute,
                               std::optional<std::string> original)
    : label_(columns::label_of(component, attribute.name)),
      attribute_(std::move(attribute)),
      caster_(attribute_, {}, columns::Caster::Parts::may_drop),
      original_(std::move(original)) {}

bool ComputedColumn::keeps(const Column& original) const {
  return (original_ || original.type.native.empty()) && columns::is_database_column_of(original, attribute_.type);
}

void ComputedColumn::declare(Column& result) const {
  if (attribute_.type.kind == DeclaredType::Kind::undeclared) return;
  result.nullable = result.nullable && !attribute_.not_null;
  result.lineage.in_older_rows.reset();
  if (keeps(result)) return;
  result.type = attribute_.type;
  result.lineage = {.varies = result.lineage.varies};
}

bool ComputedColumn::keeps_original(const expr::Scope& scope) {
  const TableSchema* table = scope.record.table;
  if (!original_ || table == nullptr) return false;
  if (const std::pair now(scope.values.generation(), table); std::exchange(last_table_, now) != now) {
    const bool is_in_place = last_place_ < table->columns.size() && table->columns[last_place_].name == *original_;
    const Column* original = is_in_place ? &table->columns[last_place_] : table->find(*original_);
    if (original != nullptr) last_place_ = static_cast<std::size_t>(original - table->columns.data());
    keeps_last_ = original != nullptr && keeps(*original);
  }
  return keeps_last_;
}

Status ComputedColumn::start_batch(ValuePool& values) {
  generation_ = values.generation();
  return caster_.start_batch(values);
}

Result<Value> ComputedColumn::evaluate(expr::Scope& scope) const {
  using Kind = DeclaredType::Kind;
  if (!attribute_.expression) return Value();
  const Value value = PENSTOCK_TRY(attribute_.expression->evaluate(scope));
  // As in sql:cast, `count * 1.15` on its way to a decimal does not pass through a float.
  const Kind kind = attribute_.type.kind;
  const bool is_exact = kind == Kind::decimal || (kind >= Kind::tinyint && kind <= Kind::bigint);
  return is_exact && value.is(Type::floating) ? attribute_.expression->program().root->evaluate_exactly(scope) : value;
}

Result<Value> ComputedColumn::compute(expr::Scope& scope) {
  Result<Value> value = evaluate(scope);
  if (!value.ok()) return may_be_unknown(scope) ? Result(Value::unknown()) : blame(value.error());
  if (attribute_.type.kind != DeclaredType::Kind::undeclared && !keeps_original(scope))
    PENSTOCK_TRY(convert(*value, scope));
  if (attribute_.not_null && !scope.is_before && value->is(Type::null)) return null_error();
  return value;
}

Status ComputedColumn::after_misfit(Value& value, const Error& cause, const expr::Scope& scope) const {
  if (may_be_unknown(scope)) {
    value = Value::unknown();
    return {};
  }
  return blame(record_error(
      fmt::format("{} to {}: {}", sql_name(type_of(value, scope.values)), sql_name(attribute_.type), cause.message),
      "declare a type that holds the value, or convert it in the expression"));
}

Error ComputedColumn::null_error() const {
  return blame(record_error(attribute_.is_key ? "it is null, but is part of the key" : "it is null, but is notNull",
                            "give it a value in the expression, or filter such rows out"));
}

}  // namespace penstock::mapping
