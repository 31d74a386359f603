#include <array>
#include <cmath>
#include <utility>

#include "core/decimal.hpp"
#include "core/limits.hpp"
#include "formats/avro/unscaled.hpp"
#include "formats/debezium/conversions.hpp"

namespace penstock::debezium {
namespace {

using Kind = DeclaredType::Kind;

Error misfit(const DeclaredType& type) {
  return record_error("the value does not fit " + sql_name(type), "declare a wider type, or round it with sql:cast");
}

Result<decimal::Parts> parts_of(Value value) {
  if (!decimal::is_finite(value.chars())) {
    return record_error("Connect's decimals cannot hold NaN or infinity", "set `debezium.decimals: string`");
  }
  const decimal::Parts number(value.chars());
  if (std::cmp_greater(std::abs(number.magnitude()), limits().decimal_digits)) {
    return record_error("the decimal has too many digits", "raise limits.decimal-digits");
  }
  return number;
}

/// From `-$1,234.50`.
Result<Value> read_money(Value value, Arena& arena) {
  char* const first = arena.allocate<char>(value.chars().size());
  char* const end = std::ranges::copy_if(value.chars(), first, [](char at) { return at != '$' && at != ','; }).out;
  const std::optional<std::string_view> amount = decimal::from_text({first, end}, arena);
  if (!amount) return record_error("the text is no amount of money");
  return Value::of_decimal(*amount);
}

}  // namespace

Result<Value> convert::integer(Value value, const DeclaredType& type, ValuePool& /*values*/) {
  const std::int64_t number = value.integer();
  const bool fits = type.kind == Kind::integer    ? std::in_range<std::int32_t>(number)
                    : type.kind == Kind::smallint ? std::in_range<std::int16_t>(number)
                                                  : std::in_range<std::int8_t>(number);
  if (!fits) return misfit(type);
  return value;
}

Result<Value> convert::real(Value value, const DeclaredType& type, ValuePool& /*values*/) {
  if (static_cast<float>(value.floating()) != value.floating() && !std::isnan(value.floating())) return misfit(type);
  return value;
}

Result<Value> convert::decimal(Value value, const DeclaredType& type, ValuePool& values) {
  const decimal::Parts number = PENSTOCK_TRY(parts_of(value));
  const std::int32_t scale = type.scale.value_or(0);
  const bool is_too_long = type.precision && number.sign() != 0 && number.magnitude() + scale > *type.precision;
  if (is_too_long || !avro::fits_scale(number, scale)) return misfit(type);
  return Value::of_bytes(avro::unscaled_bytes(number, scale, values.arena()));
}

Result<Value> convert::variable_decimal(Value value, const DeclaredType& /*type*/, ValuePool& values) {
  const decimal::Parts number = PENSTOCK_TRY(parts_of(value));
  std::int64_t digits = number.digit_count();
  while (digits > 0 && number.digit(static_cast<std::size_t>(digits - 1)) == '0') --digits;
  const std::int64_t scale = digits == 0 ? 0 : std::max<std::int64_t>(digits - number.magnitude(), 0);
  return values.list(
      std::array{Value::of_integer(scale), Value::of_bytes(avro::unscaled_bytes(number, scale, values.arena()))});
}

Result<Value> convert::decimal_text(Value value, const DeclaredType& type, ValuePool& values) {
  const std::string_view spelling = value.chars();
  if (spelling == "NaN") return Value::of_text("NAN");
  if (spelling == "Infinity") return Value::of_text("POSITIVE_INFINITY");
  if (spelling == "-Infinity") return Value::of_text("NEGATIVE_INFINITY");
  const std::int64_t scale = std::max<std::int64_t>(decimal::Parts(spelling).scale, type.scale.value_or(0));
  return Value::of_text(PENSTOCK_TRY(
      decimal::rescale(spelling, std::max<std::int64_t>(scale, 0), decimal::Rounding::unnecessary, values.arena())));
}

Result<Value> convert::money(Value value, const DeclaredType& /*type*/, ValuePool& values) {
  return decimal(PENSTOCK_TRY(read_money(value, values.arena())), {.kind = Kind::decimal, .scale = money_scale},
                 values);
}

Result<Value> convert::money_text(Value value, const DeclaredType& /*type*/, ValuePool& values) {
  return decimal_text(PENSTOCK_TRY(read_money(value, values.arena())), {.scale = money_scale}, values);
}

}  // namespace penstock::debezium
