#include "core/field_attributes.hpp"
#include "expr/function_binding.hpp"

// The `f:` functions, about the field that is being set or that a condition in a path is tried on.
namespace penstock::expr {
namespace {

using OptionalText = std::optional<std::string_view>;

const FieldPath& candidate(const Scope& scope) {
  static const FieldPath root;
  return scope.candidate == nullptr ? root : *scope.candidate;
}

FieldPath parent_path(const Scope& scope) {
  FieldPath path = candidate(scope);
  if (!path.steps().empty()) path.pop();
  return path;
}

Value parent(const Scope& scope) {
  const std::span<const FieldPath::Step> steps = candidate(scope).steps();
  if (steps.empty()) return {};
  Value container = scope.image;
  for (const FieldPath::Step& step : steps.first(steps.size() - 1))
    container = container.is(Type::unknown) ? Value::unknown() : step.get(container);
  return container;
}

Result<Value> sibling(Scope& scope, std::string_view name) {
  const Value container = parent(scope);
  const Value found = container.is(Type::map) ? container.find(name) : Value::missing();
  const bool may_be_left_out = found.is(Type::missing) && scope.is_partial && candidate(scope).steps().size() == 1;
  if (found.is(Type::unknown) || may_be_left_out) return scope.unknown_field(name);
  return found;
}

void declare_candidate_functions(Library& library) {
  library
      .add("f:value", "", "The field that is being set or tried; elsewhere the whole image.",
           [](Scope& scope) { return scope.read(candidate(scope)); })
      .example("${f:value().id}", "7", R"({"id":7})");
  library
      .add("f:type", "", "That field's type.",
           [](Scope& scope) { return field_type_name(candidate(scope).get(scope.image), scope.values); })
      .example("${f:type()}", R"("LIST_MAP")");
  library
      .add("f:name", "", "That field's name; empty for an item of a list.",
           [](Scope& scope) {
             const auto steps = candidate(scope).steps();
             return steps.empty() ? std::string() : steps.back().field.name();
           })
      .example("${f:name()}", R"("")");
  library.add("f:path", "", "That field's path.", [](Scope& scope) { return candidate(scope).text(); })
      .example("${f:path()}", R"("")");
  library
      .add("f:attribute", "name", "One of that field's attributes, or null.",
           [](Scope& scope, std::string_view name) -> OptionalText {
             return field_attribute(candidate(scope).get(scope.image), name, scope.values);
           })
      .example("${f:attribute('scale')}", "null");
  library
      .add("f:index", "", "That field's index in its list, or -1.",
           [](Scope& scope) {
             return parent(scope).is(Type::list)
                        ? static_cast<std::int32_t>(candidate(scope).steps().back().index.value_or(0))
                        : -1;
           })
      .example("${f:index()}", "-1");
  library
      .add("f:parent", "", "The list or map that holds that field.",
           [](Scope& scope) { return candidate(scope).steps().empty() ? Value() : scope.read(parent_path(scope)); })
      .example("${f:parent()}", "null");
  library
      .add("f:parentPath", "", "The path of that list or map.", [](Scope& scope) { return parent_path(scope).text(); })
      .example("${f:parentPath()}", R"("")");
  library
      .add("f:getSiblingWithName", "name", "Another field of the same map, or null.",
           [](Scope& scope, std::string_view name) { return sibling(scope, name); })
      .example("${f:getSiblingWithName('id')}", "null");
  library
      .add("f:hasSiblingWithName", "name", "Whether the same map has such a field.",
           [](Scope& scope, std::string_view name) -> Result<bool> {
             return !PENSTOCK_TRY(sibling(scope, name)).is(Type::missing);
           })
      .example("${f:hasSiblingWithName('id')}", "false");
  library
      .add("f:hasSiblingWithValue", "name, value", "Whether the same map has such a field, with that type and value.",
           [](Scope& scope, std::string_view name, Value value) -> Result<bool> {
             return identical(PENSTOCK_TRY(sibling(scope, name)), value);
           })
      .example("${f:hasSiblingWithValue('id', 7)}", "false");
}
PENSTOCK_FUNCTIONS(expression, declare_candidate_functions);

}  // namespace
}  // namespace penstock::expr
