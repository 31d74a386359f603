#include "connectors/postgres/value_writer.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "clients/postgres/quoting.hpp"
#include "core/decimal.hpp"
#include "core/number.hpp"
#include "core/text.hpp"
#include "expr/conversion.hpp"

namespace penstock::postgres {
namespace {

using Kind = DeclaredType::Kind;

constexpr std::int64_t picos_per_micro = 1'000'000;

bool fits_digits(std::int64_t picos, const DeclaredType& type) {
  static constexpr std::array<std::int64_t, 7> micros_per_unit{1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
  const auto digits = static_cast<std::size_t>(type.precision.value_or(6));
  return picos % picos_per_micro == 0 && (digits == 6 || picos / picos_per_micro % micros_per_unit[digits] == 0);
}

/// The figure in a name such as `time(3) with time zone`.
std::int32_t time_digits_in(std::string_view name) {
  const std::size_t open = name.find('(');
  return open == std::string_view::npos ? max_time_digits : name[open + 1] - '0';
}

/// `name` may end in the smallest unit that is kept, as `interval day to hour` does.
bool fits_interval(const Interval& interval, std::string_view name) {
  if (!fits_digits(interval.picos, {.precision = time_digits_in(name)})) return false;
  if (name.ends_with("minute") || name.ends_with("hour"))
    return interval.picos == 0 && interval.seconds % (name.ends_with("hour") ? 3600 : 60) == 0;
  const bool has_time = interval.seconds != 0 || interval.picos != 0;
  if (name.ends_with("day")) return !has_time;
  if (name.ends_with("month") || name.ends_with("year"))
    return !has_time && interval.days == 0 && (name.ends_with("month") || interval.months % 12 == 0);
  return true;
}

/// For the types that we pass as text, and whose input the server would round or cut.
bool fits_native(std::string_view text, std::string_view name) {
  const auto fraction_fits = [&](std::size_t digits) {
    const std::string_view fraction = text.substr(std::min(text.find('.'), text.size() - 1) + 1);
    const std::string_view significant = fraction.substr(0, fraction.find_first_not_of("0123456789"));
    return significant.find_first_not_of('0', digits) == std::string_view::npos;
  };
  if (text.empty()) return true;
  if (name == "name") return text.size() <= max_name_bytes;
  if (name == "\"char\"") return text.size() == 1 || (text.size() == 4 && text.front() == '\\');
  if (name == "money") return fraction_fits(2);
  return !name.starts_with("time") || fraction_fits(static_cast<std::size_t>(time_digits_in(name)));
}

bool fits_scale(std::string_view spelling, const DeclaredType& type) {
  if (!type.scale || !decimal::is_finite(spelling)) return true;
  const auto last = std::find_if_not(spelling.rbegin(), spelling.rend(), is_digit);
  if (last == spelling.rend() || (*last == '-' && last + 1 == spelling.rend())) return *type.scale >= 0;
  return *last == '.' && last - spelling.rbegin() <= *type.scale;
}

/// The server has no year 0 and no sign before a year.
void append_date_and_time(Buffer& out, Date day, std::optional<TimeOfDay> time) {
  const CivilDate civil = to_civil(day);
  if (civil.year >= 1 && civil.year <= 9999) {
    append_iso(out, day);
  } else {
    out.append(fmt::format("{:04}-{:02}-{:02}", civil.year < 1 ? 1 - civil.year : civil.year, civil.month, civil.day));
  }
  if (time) {
    out.append(' ');
    append_iso(out, *time);
  }
  if (civil.year < 1) out.append(" BC");
}

/// In whole units, since some versions read a fraction through a float.
void append_interval(Buffer& out, const Interval& interval) {
  out.append(fmt::format("{:+} mons {:+} days {:+} hours {:+} mins {:+} secs {:+} us", interval.months, interval.days,
                         interval.seconds / 3600, interval.seconds / 60 % 60, interval.seconds % 60,
                         interval.picos / picos_per_micro));
}

void append_hex(Buffer& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  out.append("\\x");
  char* to = out.room(bytes.size() * 2);
  for (const char byte : bytes) {
    *to++ = digits[static_cast<unsigned char>(byte) >> 4];
    *to++ = digits[byte & 15];
  }
  out.advance_to(to);
}

void append_float_text(Buffer& out, Value value) {
  constexpr std::size_t max_chars = 32;
  if (!std::isfinite(value.floating())) return out.append(name_of_non_finite(value.floating()));
  char* const first = out.room(max_chars);
  const auto write = [&](auto number) { return std::to_chars(first, first + max_chars, number).ptr; };
  out.advance_to(value.is_single() ? write(static_cast<float>(value.floating())) : write(value.floating()));
}

/// Requires a value that fits. The session's zone is UTC.
void append_fitting(Buffer& out, Value value) {
  switch (value.type()) {
    case Type::boolean: return out.append(value.boolean() ? 't' : 'f');
    case Type::integer: return append_integer(out, value.integer());
    case Type::floating: return append_float_text(out, value);
    case Type::bytes: return append_hex(out, value.chars());
    case Type::date: return append_date_and_time(out, value.date(), std::nullopt);
    case Type::time: return append_iso(out, value.time());
    case Type::timestamp: return append_date_and_time(out, date_of(value.timestamp()), time_of(value.timestamp()));
    case Type::zoned_timestamp: return append_fitting(out, Value::of_timestamp(value.zoned_timestamp().utc));
    case Type::interval: return append_interval(out, value.interval());
    default: return out.append(value.chars());
  }
}

bool holds_text(const DeclaredType& type) { return type.kind == Kind::varchar || type.kind == Kind::character; }

}  // namespace

bool fits(Value value, const DeclaredType& type) {
  switch (value.type()) {
    case Type::boolean: return type.kind == Kind::boolean;
    case Type::integer:
      return (type.kind >= Kind::smallint && type.kind <= Kind::bigint) ||
             (type.kind == Kind::decimal && type.scale.value_or(0) >= 0);
    case Type::decimal: return type.kind == Kind::decimal && fits_scale(value.chars(), type);
    case Type::floating: return type.kind == (value.is_single() ? Kind::real : Kind::double_precision);
    case Type::bytes: return type.kind == Kind::varbinary;
    case Type::date: return type.kind == Kind::date;
    case Type::time: return type.kind == Kind::time && fits_digits(value.time().picos, type);
    case Type::timestamp: return type.kind == Kind::timestamp && fits_digits(value.timestamp().picos, type);
    case Type::zoned_timestamp:
      return type.kind == Kind::zoned_timestamp && fits_digits(value.zoned_timestamp().utc.picos, type);
    case Type::interval: return type.kind == Kind::interval && fits_interval(value.interval(), type.native);
    default: return false;
  }
}

Status ValueWriter::write_scalar(Value value, const DeclaredType& type, Buffer& out) {
  if (holds_text(type)) return write_as_text(value, type, out);
  if (!fits(value, type)) [[unlikely]] {
    return write_converted(value, type, out);
  }
  append_fitting(out, value);
  return {};
}

Status ValueWriter::write_converted(Value value, const DeclaredType& type, Buffer& out) {
  const std::string_view word = value.is(Type::text) ? value.chars() : "";
  if (word == "infinity" || word == "-infinity" || (word == "NaN" && type.kind == Kind::decimal)) {
    if (type.kind == Kind::varbinary) return write_scalar(Value::of_bytes(word), type, out);
    out.append(word);
    return {};
  }
  if (value.is(Type::floating) && value.is_single() && type.kind == Kind::double_precision) {
    append_fitting(out, Value::of_floating(value.floating()));  // As the server widens it.
    return {};
  }
  if (value.is(Type::floating) && type.kind == Kind::real && static_cast<float>(value.floating()) == value.floating())
    return write_scalar(Value::of_single(static_cast<float>(value.floating())), type, out);
  conversions_.reset();
  const Result<Value> converted =
      expr::convert(value.annotated(AnnotationId::none), type, decimal::Rounding::unnecessary, conversions_);
  if (converted.ok() && (!converted->is(Type::interval) || fits(*converted, type))) {
    append_fitting(out, *converted);
    return {};
  }
  return record_error(converted.ok() ? type_sql(type) + " would lose a part of the time" : converted.error().message,
                      "change the column's type, or convert the field first with `attributes` or sql:cast");
}

Status ValueWriter::write_as_text(Value value, const DeclaredType& type, Buffer& out) {
  if (!value.is(Type::text)) [[unlikely]] {
    const bool is_json = type.native.starts_with("json");
    if (value.is(Type::map) || value.is(Type::list) || (is_json && !value.is(Type::bytes)))
      return json_.write(value, out);
    conversions_.reset();
    value = PENSTOCK_TRY(expr::convert(value.annotated(AnnotationId::none), {Kind::varchar},
                                       decimal::Rounding::unnecessary, conversions_));
  }
  const std::string_view text = value.chars();
  if (text.find('\0') != std::string_view::npos) [[unlikely]] {
    return record_error("PostgreSQL's text cannot hold U+0000",
                        "replace it in an `expression` step, or use a bytea column");
  }
  if (!type.native.empty() && !fits_native(text, type.native))
    return record_error(type_sql(type) + " would round or cut the value");
  // The server would drop the blanks that pass the length.
  if (type.kind == Kind::varchar && type.precision && text.ends_with(' ') &&
      std::cmp_greater(count_characters(text), *type.precision))
    return record_error("the text is too long for " + sql_name(type));
  out.append(text);
  return {};
}

Status ValueWriter::write_array(Value list, const ColumnType& type, const ValuePool& owner, Buffer& out) {
  if (!list.is(Type::list)) {
    // The server would round such items of an array's text unseen.
    const bool may_round = type.element.scale ||
                           (type.element.kind >= Kind::real && type.element.kind <= Kind::double_precision) ||
                           type.element.kind >= Kind::date;
    if (may_round || !list.is(Type::text))
      return record_error(type_sql(type.declared) + " takes a list", "give the field as a JSON array");
    return write_as_text(list, {Kind::varchar}, out);
  }
  for (const auto& [name, bounds] : owner.annotation_of(list).attributes) {
    if (name != bounds_attribute) continue;
    out.append(bounds);
    out.append('=');
  }
  return write_items(list, type, out);
}

Status ValueWriter::write_items(Value list, const ColumnType& type, Buffer& out) {
  out.append('{');
  for (const Value& item : list.items()) {
    if (&item != list.items().data()) out.append(type.delimiter);
    if (item.is(Type::null)) {
      out.append("NULL");
    } else if (item.is(Type::list)) {
      PENSTOCK_TRY(write_items(item, type, out));
    } else {
      item_.clear_and_trim();
      PENSTOCK_TRY(write_scalar(item, type.element, item_));
      out.append(array_item(item_.view()));
    }
  }
  out.append('}');
  return {};
}

}  // namespace penstock::postgres
