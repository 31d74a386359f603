#include "expr/operators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/decimal.hpp"
#include "core/short_decimal.hpp"
#include "expr/coercion.hpp"

namespace penstock::expr {
namespace {

using Kind = DeclaredType::Kind;

bool is_finite(Value number) { return !number.is(Type::floating) || std::isfinite(number.floating()); }

/// Whether turning the number into a float would change it.
bool needs_exactness(Value number) {
  constexpr std::int64_t largest_exact = std::int64_t{1} << 53;
  return number.is(Type::decimal) ||
         (number.is(Type::integer) && (number.integer() > largest_exact || number.integer() < -largest_exact));
}

bool go_as_decimals(Value left, Value right) {
  return (needs_exactness(left) || needs_exactness(right)) && is_finite(left) && is_finite(right);
}

[[gnu::always_inline]] inline std::optional<decimal::Short> as_short(Value value) {
  if (value.is(Type::integer)) return decimal::Short{value.integer()};
  return value.is(Type::decimal) ? decimal::Short::parse(value.chars()) : std::nullopt;
}

/// Sums, differences and products of integers and short decimals. Null if the operands or the result are anything else.
Value calculate_short(Arithmetic operation, Value left, Value right, Arena& arena) {
  std::optional<decimal::Short> first = as_short(left);
  std::optional<decimal::Short> second = as_short(right);
  if (!first || !second || operation > Arithmetic::multiply) return {};
  decimal::Short result{.scale = first->scale + second->scale};
  if (operation == Arithmetic::multiply) {
    if (result.scale > decimal::Short::max_scale ||
        __builtin_mul_overflow(first->unscaled, second->unscaled, &result.unscaled))
      return {};
  } else {
    if (!align(*first, *second)) return {};
    result.scale = first->scale;
    if (operation == Arithmetic::add ? __builtin_add_overflow(first->unscaled, second->unscaled, &result.unscaled)
                                     : __builtin_sub_overflow(first->unscaled, second->unscaled, &result.unscaled)) {
      return {};
    }
  }
  return left.is(Type::integer) && right.is(Type::integer) ? Value::of_integer(result.unscaled)
                                                           : Value::of_decimal(result.spell(arena));
}

Error overflow() { return record_error("the result does not fit a 64-bit integer", "convert a side to DECIMAL first"); }

Result<Value> calculate_integers(Arithmetic operation, Value left, Value right, Arena& arena) {
  if (operation != Arithmetic::remainder) {
    const Value result = calculate_short(operation, left, right, arena);
    return result.is(Type::null) ? Result<Value>(overflow()) : result;
  }
  if (right.integer() == 0) return record_error("division by zero");
  return Value::of_integer(right.integer() == -1 ? 0 : left.integer() % right.integer());
}

double calculate_floats(Arithmetic operation, double left, double right) {
  switch (operation) {
    case Arithmetic::add: return left + right;
    case Arithmetic::subtract: return left - right;
    case Arithmetic::multiply: return left * right;
    case Arithmetic::divide: return left / right;
    default: return std::fmod(left, right);
  }
}

std::strong_ordering order_text(std::string_view left, std::string_view right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  if (in_left == left.end() || in_right == right.end()) return left.size() <=> right.size();
  // In UTF-16, characters past U+FFFF come before U+E000.
  const auto rank = [](char byte) {
    const int code = static_cast<unsigned char>(byte);
    return code == 0xEE || code == 0xEF ? code + 0x100 : code;
  };
  return rank(*in_left) <=> rank(*in_right);
}

Result<std::partial_ordering> order_numbers(Value left, Value right, ValuePool& values) {
  if (auto one = as_short(left), other = as_short(right); one && other && align(*one, *other)) {
    return std::partial_ordering(one->unscaled <=> other->unscaled);
  }
  const Value first = PENSTOCK_TRY(to_number(left, values));
  const Value second = PENSTOCK_TRY(to_number(right, values));
  if (first.is(Type::integer) && second.is(Type::integer))
    return std::partial_ordering(first.integer() <=> second.integer());
  if (!go_as_decimals(first, second))
    return PENSTOCK_TRY(to_double(first, values)) <=> PENSTOCK_TRY(to_double(second, values));
  return std::partial_ordering(
      decimal::compare(PENSTOCK_TRY(to_decimal(left, values)), PENSTOCK_TRY(to_decimal(right, values))));
}

bool is_temporal(Value value) { return value.type() >= Type::date && value.type() <= Type::interval; }

Error incomparable(Value left, Value right) {
  return record_error(fmt::format("cannot compare {} with {}", name_of(left.type()), name_of(right.type())),
                      "convert one side first");
}

/// An integer column as the decimal that holds it.
DeclaredType as_decimal(const DeclaredType& type) {
  switch (type.kind) {
    case Kind::tinyint: return {Kind::decimal, type.precision.value_or(3), 0};
    case Kind::smallint: return {Kind::decimal, type.precision.value_or(5), 0};
    case Kind::integer: return {Kind::decimal, type.precision.value_or(10), 0};
    case Kind::bigint: return {Kind::decimal, type.precision.value_or(19), 0};
    default: return type.kind == Kind::decimal ? type : DeclaredType{Kind::decimal};
  }
}

}  // namespace

Result<Value> calculate(Arithmetic operation, Value left, Value right, ValuePool& values) {
  if (left.is(Type::integer) && right.is(Type::integer) && operation == Arithmetic::remainder)
    return calculate_integers(operation, left, right, values.arena());
  if (const Value result = calculate_short(operation, left, right, values.arena()); !result.is(Type::null))
    return result;
  if (left.is(Type::null) || right.is(Type::null)) return Value();
  const Value first = PENSTOCK_TRY(to_number(left, values));
  const Value second = PENSTOCK_TRY(to_number(right, values));
  if (first.is(Type::integer) && second.is(Type::integer) && operation != Arithmetic::divide) {
    return calculate_integers(operation, first, second, values.arena());
  }
  if (!go_as_decimals(first, second)) {
    return Value::of_floating(
        calculate_floats(operation, PENSTOCK_TRY(to_double(first, values)), PENSTOCK_TRY(to_double(second, values))));
  }
  constexpr std::array operations{decimal::add, decimal::subtract, decimal::multiply, decimal::divide,
                                  decimal::remainder};
  return Value::of_decimal(PENSTOCK_TRY(operations[static_cast<std::size_t>(operation)](
      PENSTOCK_TRY(to_decimal(left, values)), PENSTOCK_TRY(to_decimal(right, values)), values.arena())));
}

Result<Value> negate(Value operand, ValuePool& values) {
  const Value number = PENSTOCK_TRY(to_number(operand, values));
  const Kind kind = values.annotation_of(number).type.kind;
  switch (number.type()) {
    case Type::decimal: return Value::of_decimal(decimal::negate(number.chars(), values.arena()));
    case Type::floating: return Value::of_floating(-number.floating()).annotated(annotation_for(kind));
    case Type::integer: {
      const std::int64_t lowest = kind == Kind::tinyint    ? INT8_MIN
                                  : kind == Kind::smallint ? INT16_MIN
                                  : kind == Kind::integer  ? INT32_MIN
                                                           : INT64_MIN;
      if (number.integer() <= lowest) return record_error("the result does not fit the field's type");
      return Value::of_integer(-number.integer()).annotated(annotation_for(kind));
    }
    default: return Value();
  }
}

DeclaredType calculated_type(Arithmetic operation, const DeclaredType& left, const DeclaredType& right) {
  const auto is_numeric = [](const DeclaredType& type) {
    return type.kind >= Kind::tinyint && type.kind <= Kind::decimal;
  };
  if (left.kind != Kind::decimal && right.kind != Kind::decimal) {
    if (!is_numeric(left) || !is_numeric(right)) return {};
    const bool whole = left.kind <= Kind::bigint && right.kind <= Kind::bigint && operation != Arithmetic::divide;
    return {whole ? Kind::bigint : Kind::double_precision};
  }
  const DeclaredType first = as_decimal(left);
  const DeclaredType second = as_decimal(right);
  if (!first.precision || !first.scale || !second.precision || !second.scale || operation == Arithmetic::divide) {
    return {Kind::decimal};
  }
  if (operation == Arithmetic::multiply) {
    return {Kind::decimal, *first.precision + *second.precision, *first.scale + *second.scale};
  }
  const std::int32_t scale = std::max(*first.scale, *second.scale);
  const auto [fewer, more] = std::minmax({*first.precision - *first.scale, *second.precision - *second.scale});
  return {Kind::decimal, (operation == Arithmetic::remainder ? fewer : more + 1) + scale, scale};
}

Result<bool> equals(Value left, Value right, ValuePool& values) {
  if (left.is(Type::text) && right.is(Type::text)) return left.chars() == right.chars();
  if (left.is(Type::integer) && right.is(Type::integer)) return left.integer() == right.integer();
  if (left.is(Type::null) || right.is(Type::null)) return left.type() == right.type();
  if (is_number(left) || is_number(right)) return std::is_eq(PENSTOCK_TRY(order_numbers(left, right, values)));
  if (left.is(Type::boolean) || right.is(Type::boolean)) {
    return PENSTOCK_TRY(to_boolean(left)) == PENSTOCK_TRY(to_boolean(right));
  }
  if (left.is_text_or_bytes() && right.is_text_or_bytes()) return left.chars() == right.chars();
  if (left.type() != right.type() && (is_temporal(left) || is_temporal(right))) {
    return std::is_eq(PENSTOCK_TRY(order(left, right, values)));
  }
  return left.is(Type::zoned_timestamp) ? to_instant(left) == to_instant(right) : identical(left, right);
}

Result<std::partial_ordering> order(Value left, Value right, ValuePool& values) {
  using Ordering = std::partial_ordering;
  if (left.is(Type::null) || right.is(Type::null)) {
    return left.type() == right.type() ? Ordering::equivalent : Ordering::unordered;
  }
  if (is_number(left) || is_number(right)) return order_numbers(left, right, values);
  if (left.is_text_or_bytes() && right.is_text_or_bytes()) return Ordering(order_text(left.chars(), right.chars()));
  if (to_instant(left) && to_instant(right)) return Ordering(*to_instant(left) <=> *to_instant(right));
  if (left.type() == right.type() && (left.is(Type::time) || left.is(Type::boolean))) {
    return Ordering(left.integer() <=> right.integer());
  }
  return incomparable(left, right);
}

}  // namespace penstock::expr
