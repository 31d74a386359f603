#include "processors/expression/assignments.hpp"

#include <algorithm>

#include "core/field_attributes.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"
#include "expr/nodes.hpp"

namespace penstock {
namespace {

Error failure(const Error& cause, const std::string& subject, const expr::Expression& expression,
              const expr::Scope& scope) {
  return cause.within(subject + (scope.is_before ? " of the before image" : "") + " = " + quoted(expression.text()));
}

/// Nothing for a null or unknown result, which sets no header or attribute.
Result<std::optional<std::string_view>> evaluate_text(const expr::Expression& expression, expr::Scope& scope) {
  const Value result = PENSTOCK_TRY(expression.evaluate(scope));
  std::optional<std::string_view> text;
  if (!result.is(Type::null) && !result.is(Type::unknown)) text = PENSTOCK_TRY(expr::to_text(result, scope.values));
  return text;
}

bool has_parent(const FieldPath& path, Value image) {
  for (const FieldPath::Step& step : path.steps().first(std::max<std::size_t>(path.steps().size(), 1) - 1))
    image = step.get(image);
  return !image.is_null_or_missing() && !image.is(Type::unknown);
}

}  // namespace

FieldAssignment::FieldAssignment(const std::string& column, expr::Expression expression, Compute compute,
                                 Declare declare)
    : target_(expr::FieldSelector::of_column(column)),
      expression_(std::move(expression)),
      compute_(std::move(compute)),
      declare_(std::move(declare)) {}

Status FieldAssignment::apply(expr::Scope& scope, ImageEditor& editor) const {
  if (compute_) return editor.set(*target_.plain(), PENSTOCK_TRY(compute_(scope)));
  Value shared = Value::missing();  // All fields that match get one result.
  const auto visit = [&](const FieldPath& path) { return assign(path, shared, scope, editor); };
  Status status = target_.plain() ? visit(*target_.plain()) : target_.for_each(scope, std::cref(visit));
  scope.candidate = nullptr;
  if (!status.ok()) [[unlikely]] {
    return failure(status.error(), "field " + printable(path_), expression_, scope);
  }
  return status;
}

Status FieldAssignment::assign(const FieldPath& path, Value& shared, expr::Scope& scope, ImageEditor& editor) const {
  const Value old = path.get(scope.image);
  if (scope.image.is(Type::bytes)) PENSTOCK_TRY(scope.peek(path));  // Says why raw data has no fields.
  // An old image often has only some columns, and a column that did not change may be unknown as a whole.
  if (path.steps().size() > 1 && (scope.is_before || old.is(Type::unknown)) && !has_parent(path, scope.image)) {
    if (scope.is_before) return {};
    const Value value = PENSTOCK_TRY(expression_.evaluate(scope));
    return value.is(Type::unknown) ? Status() : scope.unknown_field("that holds " + path.text());
  }
  scope.candidate = &path;
  const bool is_known = !shared.is(Type::missing) && !expression_.program().uses_candidate;
  const Value result = is_known ? shared : PENSTOCK_TRY(expression_.evaluate(scope));
  shared = result;
  if (!old.is(Type::missing)) return editor.set(path, PENSTOCK_TRY(overwriting(old, result, scope.values)));
  // An old image does not gain a column that it says nothing about. A null there would claim that the value was null.
  const bool is_unsaid =
      (scope.is_partial && result.is(Type::unknown)) || (scope.is_before && scope.met_absent && result.is(Type::null));
  return is_unsaid ? Status() : editor.set(path, result);
}

bool FieldAssignment::derive(TableSchema& table) const {
  if (target_.depth() == 0) return false;
  if (target_.depth() > 1) {
    for (Column& column : table.columns) {
      if (target_.may_touch(column.name)) column.lineage = {.varies = varies() || column.lineage.varies};
    }
    return true;
  }
  const expr::Program& program = expression_.program();
  const DeclaredType type = program.uses_candidate ? DeclaredType{} : program.root->type(table);
  const Lineage lineage = program.lineage(table);
  const std::optional<Value> constant = program.root->constant();
  const bool is_null = constant && constant->is(Type::null);
  const bool is_certain = !target_.has_condition() && (!target_.plain() || !target_.plain()->steps().front().index);

  std::span<Column> candidates = table.columns;
  if (is_certain && target_.plain()) {
    const std::string& name = target_.plain()->steps().front().field.name();
    const auto found = std::ranges::find(candidates, name, &Column::name);
    candidates = {found != candidates.end() ? &*found : &table.columns.emplace_back(Column{name}), 1};
  }
  for (Column& column : candidates) {
    if (!target_.may_touch(column.name)) continue;
    const auto index = static_cast<std::size_t>(&column - table.columns.data());
    if (!is_null) column.type = is_certain ? type : expr::common_type(column.type, type);
    column.nullable =
        std::ranges::count(table.key, index) == 0 && (!constant || is_null || (!is_certain && column.nullable));
    column.default_value.reset();
    column.lineage = is_certain ? lineage : Lineage{.varies = lineage.varies || column.lineage.varies};
    if (declare_) declare_(column);
  }
  return true;
}

Status HeaderAssignment::apply(expr::Scope& scope, ImageEditor& metadata) const {
  const auto text = evaluate_text(expression_, scope);
  if (!text.ok()) [[unlikely]] {
    return failure(text.error(), "header " + quoted(header_.steps().front().field.name()), expression_, scope);
  }
  return *text ? metadata.set(header_, Value::of_text(**text)) : Status();
}

Status AttributeAssignment::apply(expr::Scope& scope, ImageEditor& editor) {
  const auto visit = [&](const FieldPath& path) { return assign(path, scope, editor); };
  Status status = target_.plain() ? visit(*target_.plain()) : target_.for_each(scope, std::cref(visit));
  scope.candidate = nullptr;
  if (!status.ok()) [[unlikely]] {
    return failure(status.error(), "attribute " + quoted(name_) + " of field " + printable(path_), expression_, scope);
  }
  return status;
}

Status AttributeAssignment::assign(const FieldPath& path, expr::Scope& scope, ImageEditor& editor) {
  const Value field = path.get(scope.image);
  if (field.is(Type::missing) || field.is(Type::unknown)) [[unlikely]] {
    PENSTOCK_TRY(scope.peek(path));
    if (field.is(Type::missing) && !scope.is_before) {
      return record_error("there is no such field", "create it under `fields` first, or limit the step with `tables`");
    }
    if (field.is(Type::missing) || path.steps().size() > 1) return {};
  }
  const bool same_start = memo_.generation == scope.values.generation() && memo_.from == field.annotation();
  if (!same_start || !is_constant_) {
    scope.candidate = &path;
    const std::optional<std::string_view> text = PENSTOCK_TRY(evaluate_text(expression_, scope));
    if (!text) return {};
    if (!same_start || *text != memo_.text) {
      const Value annotated = PENSTOCK_TRY(with_attribute(field, {name_, *text}, scope.values));
      memo_ = {scope.values.generation(), field.annotation(), annotated.annotation(), *text};
    }
  }
  return editor.set(path, field.annotated(memo_.to));
}

}  // namespace penstock
