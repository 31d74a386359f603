#include <cmath>
#include <limits>

#include "core/field_attributes.hpp"
#include "expr/conversion.hpp"
#include "expr/function_binding.hpp"
#include "expr/nodes.hpp"
#include "expr/operators.hpp"

namespace penstock::expr {
namespace {

using decimal::Rounding;
using Kind = DeclaredType::Kind;
using Arguments = std::span<const ArgumentType>;

bool is_float(Kind kind) { return kind == Kind::real || kind == Kind::double_precision; }

DeclaredType if_number(const DeclaredType& type) {
  return type.kind >= Kind::tinyint && type.kind <= Kind::decimal ? type : DeclaredType{};
}

/// Rounding can carry into one more digit, so each family gives its widest type.
DeclaredType rounded_type(Arguments arguments) {
  const Kind kind = if_number(arguments[0].type).kind;
  if (kind == Kind::undeclared || kind == Kind::decimal) return {kind};
  return {is_float(kind) ? Kind::double_precision : Kind::bigint};
}

DeclaredType round_type(Arguments arguments) {
  const bool has_scale = !arguments[1].constant || !arguments[1].constant->is(Type::null);
  if (has_scale || !is_float(arguments[0].type.kind)) return rounded_type(arguments);
  return {arguments[0].type.kind == Kind::real ? Kind::integer : Kind::bigint};
}

DeclaredType extreme_type(Arguments arguments) { return if_number(common_type(arguments[0].type, arguments[1].type)); }

/// The number with its declared type, but without the attributes of the field that it came from.
Result<Value> plain_number(Value value, ValuePool& values) {
  const Value number = PENSTOCK_TRY(to_number(value, values));
  if (values.annotation_of(number).attributes.empty()) return number;
  return number.annotated(PENSTOCK_TRY(values.annotate({values.annotation_of(number).type})));
}

Result<Value> absolute(Value value, ValuePool& values) {
  const Value number = PENSTOCK_TRY(plain_number(value, values));
  const bool is_negative = number.is(Type::decimal)    ? number.chars().starts_with('-')
                           : number.is(Type::floating) ? std::signbit(number.floating())
                                                       : number.integer() < 0;
  return is_negative ? PENSTOCK_TRY(negate(number, values)).annotated(number.annotation()) : number;
}

Result<Value> extreme(Value first, Value second, std::partial_ordering wanted, ValuePool& values) {
  const Value left = PENSTOCK_TRY(plain_number(first, values));
  const Value right = PENSTOCK_TRY(plain_number(second, values));
  if (left.is(Type::null) || right.is(Type::null)) return Value();
  const std::partial_ordering found = PENSTOCK_TRY(order(right, left, values));
  if (found == std::partial_ordering::unordered) return Value::of_floating(std::numeric_limits<double>::quiet_NaN());
  const Value chosen = found == wanted ? right : left;
  const DeclaredType type = common_type(type_of(left, values), type_of(right, values));
  if (type == type_of(chosen, values)) return chosen;
  // Adding a zero promotes just as `+` does.
  if (type.kind == Kind::decimal) return calculate(Arithmetic::add, chosen, Value::of_decimal("0"), values);
  if (is_float(type.kind)) return calculate(Arithmetic::add, chosen, Value::of_floating(0), values);
  return chosen.annotated(annotation_for(type.kind));
}

Result<Value> whole(Value value, Rounding direction, ValuePool& values) {
  const Value number = PENSTOCK_TRY(to_number(value, values));
  if (number.is(Type::floating)) {
    return Value::of_floating(direction == Rounding::ceiling ? std::ceil(number.floating())
                                                             : std::floor(number.floating()));
  }
  if (!number.is(Type::decimal)) return number.annotated(AnnotationId::none);
  return Value::of_decimal(PENSTOCK_TRY(decimal::rescale(number.chars(), 0, direction, values.arena())));
}

Result<Value> round_to(Value value, std::optional<std::int64_t> scale, ValuePool& values) {
  const Value number = PENSTOCK_TRY(to_number(value, values));
  if (number.is(Type::null)) return Value();
  if (!std::in_range<std::int32_t>(scale.value_or(0))) return record_error("the scale is out of range");
  const std::string_view exact = PENSTOCK_TRY(to_decimal(number, values));
  const Rounding towards_positive = exact.starts_with('-') ? Rounding::half_down : Rounding::half_up;
  std::string_view digits = PENSTOCK_TRY(decimal::rescale(exact, scale.value_or(0), towards_positive, values.arena()));
  if (scale.value_or(0) < 0) digits = PENSTOCK_TRY(decimal::rescale(digits, 0, Rounding::unnecessary, values.arena()));

  const Value rounded = Value::of_decimal(digits);
  if (number.is(Type::decimal)) return rounded;
  if (number.is(Type::floating) && scale) return Value::of_floating(PENSTOCK_TRY(to_double(rounded, values)));
  return convert(rounded, {type_of(number, values).kind == Kind::real ? Kind::integer : Kind::bigint},
                 Rounding::unnecessary, values);
}

void declare_math_functions(Library& library) {
  library
      .add("math:abs", "number", "Without its sign. Every `math:` function gives null for null.",
           [](Scope& scope, Value number) { return absolute(number, scope.values); })
      .returns([](Arguments arguments) { return if_number(arguments[0].type); })
      .example("${math:abs(balance)}", "12.50", R"({"balance":-12.50})");
  library
      .add("math:min", "first, second", "The smaller number, in a type that holds both.",
           [](Scope& scope, Value first, Value second) {
             return extreme(first, second, std::partial_ordering::less, scope.values);
           })
      .returns(extreme_type)
      .example("${math:min(price, 10)}", "9.90", R"({"price":9.90})");
  library
      .add("math:max", "first, second", "The larger number, in a type that holds both.",
           [](Scope& scope, Value first, Value second) {
             return extreme(first, second, std::partial_ordering::greater, scope.values);
           })
      .returns(extreme_type)
      .example("${math:max(price, 10)}", "10", R"({"price":9.90})");
  library
      .add("math:ceil", "number",
           "The nearest whole number that is not smaller. A float stays a float, and a decimal exact.",
           [](Scope& scope, Value number) { return whole(number, Rounding::ceiling, scope.values); })
      .returns(rounded_type)
      .example("${math:ceil(price)}", "10", R"({"price":9.01})");
  library
      .add("math:floor", "number",
           "The nearest whole number that is not larger. A float stays a float, and a decimal exact.",
           [](Scope& scope, Value number) { return whole(number, Rounding::floor, scope.values); })
      .returns(rounded_type)
      .example("${math:floor(price)}", "-10", R"({"price":-9.01})");
  library
      .add("math:round", "number, scale?",
           "Rounded to a whole number, or to `scale` places. Halves go towards the larger number; `sql:cast` has other "
           "modes.",
           [](Scope& scope, Value number, std::optional<std::int64_t> scale) {
             return round_to(number, scale, scope.values);
           })
      .returns(round_type)
      .example("${math:round(-2.5)}", "-2")
      .example("${math:round(price, 2)}", "1.01", R"({"price":1.005})");
}
PENSTOCK_FUNCTIONS(expression, declare_math_functions);

}  // namespace
}  // namespace penstock::expr
