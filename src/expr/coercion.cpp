#include "expr/coercion.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstdlib>

#include "core/decimal.hpp"
#include "core/json_writer.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::expr {
namespace {

using Kind = DeclaredType::Kind;

bool is_single_precision(Value value, const ValuePool& values) {
  return values.annotation_of(value).type.kind == Kind::real;
}

/// `Fri Jan 13 15:09:06 UTC 2017`, with the fraction that Java would drop.
void append_java_date(Buffer& out, Timestamp time) {
  constexpr std::string_view days = "ThuFriSatSunMonTueWed";
  constexpr std::string_view months = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const Date date = date_of(time);
  const CivilDate civil = to_civil(date);
  out.append(fmt::format("{} {} {:02} ", days.substr(static_cast<std::size_t>((date.days % 7 + 7) % 7) * 3, 3),
                         months.substr(static_cast<std::size_t>(civil.month - 1) * 3, 3), civil.day));
  append_iso(out, time_of(time));
  out.append(" UTC ");
  append_integer(out, civil.year);
}

double nearest_double(std::string_view spelling) {
  // from_chars refuses a number out of range, where strtod gives infinity or zero.
  if (const auto number = parse_number<double>(spelling)) return *number;
  return std::strtod(std::string(spelling).c_str(), nullptr);
}

Error not_a_number() { return record_error("the text is not a number"); }

Result<Value> parse_text_as_number(std::string_view text, ValuePool& values) {
  if (text.empty()) return Value::of_integer(0);
  if (const auto integer = parse_number<std::int64_t>(text)) return Value::of_integer(*integer);
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return Value::of_floating(nearest_double(text));
  const std::optional<std::string_view> spelling = decimal::from_text(text, values.arena());
  if (!spelling) return not_a_number();
  const double nearest = nearest_double(*spelling);
  const bool float_holds_it = text.find_first_of(".eE") != std::string_view::npos && std::isfinite(nearest) &&
                              std::is_eq(decimal::compare(*spelling, decimal::from_float(nearest, values.arena())));
  return float_holds_it ? Value::of_floating(nearest) : Value::of_decimal(*spelling);
}

/// Of text that is one UTF-16 unit.
std::int64_t character_code(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  std::int64_t code = text.size() == 1 ? lead : lead & (0xFF >> (text.size() + 1));
  for (const char byte : text.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

bool is_character(Value value, const ValuePool& values) {
  return values.annotation_of(value).type == DeclaredType{Kind::character} && !value.chars().empty() &&
         value.chars().size() <= 3;
}

}  // namespace

Error cannot_use(Value value, std::string_view wanted) {
  return record_error(fmt::format("cannot use {} as {}", name_of(value.type()), wanted));
}

void append_java_float(Buffer& out, double number, bool single_precision) {
  if (!std::isfinite(number)) {
    out.append(std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
    return;
  }
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7);
  const auto format = is_plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> chars{};
  const std::string_view text(
      chars.data(), single_precision ? std::to_chars(chars.begin(), chars.end(), static_cast<float>(number), format).ptr
                                     : std::to_chars(chars.begin(), chars.end(), number, format).ptr);
  const std::string_view mantissa = text.substr(0, text.find('e'));
  out.append(mantissa);
  if (mantissa.find('.') == std::string_view::npos) out.append(".0");
  if (is_plain) return;
  out.append('E');
  append_integer(out, parse_number<int>(text.substr(mantissa.size() + 1)).value_or(0));
}

Status append_text(Buffer& out, Value value, const ValuePool& values) {
  switch (value.type()) {
    case Type::null:
    case Type::missing: break;
    case Type::bytes:
      if (!is_utf8(value.chars())) return record_error("the bytes are not UTF-8 text", "encode them as base64");
      [[fallthrough]];
    case Type::text: out.append(value.chars()); break;
    case Type::boolean: out.append(value.boolean() ? "true" : "false"); break;
    case Type::integer: append_integer(out, value.integer()); break;
    case Type::unsigned_integer: append_integer(out, value.unsigned_integer()); break;
    case Type::floating: append_java_float(out, value.floating(), is_single_precision(value, values)); break;
    case Type::decimal:
      decimal::is_finite(value.chars()) ? decimal::append_java_text(out, value.chars()) : out.append(value.chars());
      break;
    case Type::date:
    case Type::timestamp: append_java_date(out, *to_instant(value)); break;
    case Type::time: append_iso(out, value.time()); break;
    case Type::interval: append_iso(out, value.interval()); break;
    case Type::zoned_timestamp:
      append_iso(out, value.zoned_timestamp());
      if (!value.zoned_timestamp().zone.empty()) out.append(fmt::format("[{}]", value.zoned_timestamp().zone));
      break;
    default: thread_local JsonWriter writer; return writer.write(value, out);
  }
  return {};
}

Result<std::string_view> to_text(Value value, ValuePool& values) {
  if (value.is(Type::text)) return value.chars();
  Buffer& text = values.scratch();
  PENSTOCK_TRY(append_text(text, value, values));
  return values.arena().copy(text.view());
}

Result<bool> to_boolean(Value value) {
  if (value.is(Type::boolean)) return value.boolean();
  if (value.is(Type::text)) return value.chars().size() == 4 && to_lower(value.chars()) == "true";
  if (value.is_null_or_missing()) return false;
  return cannot_use(value, "true or false");
}

Result<Value> to_number(Value value, ValuePool& values) {
  switch (value.type()) {
    case Type::integer:
    case Type::floating: return value;
    case Type::decimal:
      return decimal::is_finite(value.chars()) ? value : Value::of_floating(nearest_double(value.chars()));
    case Type::unsigned_integer: return Value::of_decimal(values.digits(value.unsigned_integer()));
    case Type::null:
    case Type::missing: return Value();
    case Type::text:
      if (is_character(value, values)) return Value::of_integer(character_code(value.chars()));
      return parse_text_as_number(value.chars(), values);
    default: return cannot_use(value, "a number");
  }
}

Result<std::int64_t> to_integer(Value value, ValuePool& values) {
  const Value number = value.is(Type::integer) ? value : PENSTOCK_TRY(to_number(value, values));
  if (number.is(Type::integer) || number.is(Type::null)) return number.integer();
  const std::string_view spelling = PENSTOCK_TRY(to_decimal(number, values));
  if (value.is(Type::text) && decimal::figures(spelling).scale > 0)
    return record_error("the text is not a whole number");
  const auto whole =
      decimal::to_integer(PENSTOCK_TRY(decimal::rescale(spelling, 0, decimal::Rounding::down, values.arena())));
  if (!whole) return record_error("the number does not fit 64 bits");
  return *whole;
}

Result<double> to_double(Value value, ValuePool& values) {
  const Value number = PENSTOCK_TRY(to_number(value, values));
  if (number.is(Type::floating)) return number.floating();
  return number.is(Type::decimal) ? nearest_double(number.chars()) : static_cast<double>(number.integer());
}

Result<std::string_view> to_decimal(Value value, ValuePool& values) {
  if (value.is(Type::decimal) && decimal::is_finite(value.chars())) return value.chars();
  if (value.is(Type::text) && !is_character(value, values)) {
    if (const auto spelling = decimal::from_text(value.chars(), values.arena())) return *spelling;
  }
  const Value number = PENSTOCK_TRY(to_number(value, values));
  if (number.is(Type::decimal)) return number.chars();
  if (!number.is(Type::floating)) {
    char* const first = values.arena().allocate<char>(max_integer_chars);
    return std::string_view(first, write_integer(first, number.integer()));
  }
  if (!std::isfinite(number.floating())) return record_error("NaN and infinity are not decimal numbers");
  return is_single_precision(number, values)
             ? decimal::from_float(static_cast<float>(number.floating()), values.arena())
             : decimal::from_float(number.floating(), values.arena());
}

std::optional<Timestamp> to_instant(Value value) {
  switch (value.type()) {
    case Type::date: return Timestamp{value.date().days * seconds_per_day};
    case Type::timestamp: return value.timestamp();
    case Type::zoned_timestamp: return value.zoned_timestamp().utc;
    default: return std::nullopt;
  }
}

}  // namespace penstock::expr
