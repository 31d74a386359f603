#include "clients/odbc/value_reader.hpp"

#include <fmt/core.h>

#include <vector>

#include "core/decimal.hpp"
#include "core/field_attributes.hpp"
#include "core/number.hpp"
#include "core/temporal_parsing.hpp"
#include "core/text.hpp"

namespace penstock::odbc {
namespace {

using Kind = DeclaredType::Kind;

template <class T, class Make>
std::optional<Value> if_any(const std::optional<T>& parsed, Make make) {
  return parsed ? std::optional(make(*parsed)) : std::nullopt;
}

/// Vendors put a space before the offset, or leave out that of the session, which is UTC.
std::optional<Value> parse_zoned(std::string_view text, ValuePool& values) {
  const std::size_t space = text.rfind(' ');
  if (space != npos && space != text.find(' ')) {
    const std::span<char> joined = values.arena().copy(std::span(text));
    std::ranges::copy(text.substr(space + 1), &joined[space]);
    text = {joined.data(), joined.size() - 1};
  }
  std::optional<ZonedTimestamp> zoned = parse_iso_zoned_timestamp(text);
  if (const std::optional<Timestamp> utc = zoned ? std::nullopt : parse_iso_timestamp(text)) zoned = {*utc};
  return if_any(zoned, [&](ZonedTimestamp time) {
    time.zone = values.arena().copy(time.zone);
    return Value::of_zoned_timestamp(values.arena().make(time));
  });
}

}  // namespace

Result<ValueReader> ValueReader::make(const DeclaredType& type, ValuePool& values,
                                      std::span<const FieldAttribute> attributes) {
  ValueReader reader;
  reader.type_ = type;
  reader.annotation_ = PENSTOCK_TRY(values.annotate({type, attributes}));
  if (type.kind != Kind::timestamp) return reader;
  // Any other `nanoSeconds` follows from the value.
  std::vector<FieldAttribute> whole(attributes.begin(), attributes.end());
  whole.push_back({attribute_name::nano_seconds, "0"});
  reader.whole_millisecond_annotation_ = PENSTOCK_TRY(values.annotate({type, whole}));
  return reader;
}

Value ValueReader::annotated(Value value) const {
  const bool is_whole = value.is(Type::timestamp) && value.timestamp().picos % (picos_per_second / 1000) == 0;
  return value.annotated(is_whole ? whole_millisecond_annotation_ : annotation_);
}

Value ValueReader::floating(double number) const {
  return annotated(type_.kind == Kind::real ? Value::of_single(static_cast<float>(number))
                                            : Value::of_floating(number));
}

Result<Value> ValueReader::read(std::string_view text, ValuePool& values) const {
  if (const std::optional<Value> value = parse(text, values)) [[likely]] {
    return annotated(*value);
  }
  if (const std::optional<Value> value = parse_far_date(text, values)) return annotated(*value);
  if (type_.kind == Kind::varchar || type_.kind == Kind::character || type_.kind == Kind::undeclared)
    return record_error("the driver gave text that is not Unicode", "cast the column to a binary type in a query");
  return record_error("the driver gave a value that is no " + sql_name(type_), "cast the column to text in a query");
}

std::optional<Value> ValueReader::parse(std::string_view text, ValuePool& values) const {
  switch (type_.kind) {
    case Kind::boolean:
      // MariaDB gives the bit itself.
      if (text.size() != 1 || std::string_view("01\0\1", 4).find(text[0]) == npos) return std::nullopt;
      return Value::of_boolean((text[0] & 1) != 0);
    case Kind::tinyint:
    case Kind::smallint:
    case Kind::integer:
    case Kind::bigint: return if_any(parse_number<std::int64_t>(text), Value::of_integer);
    case Kind::real: return if_any(parse_number<float>(text), Value::of_single);
    case Kind::double_precision: return if_any(parse_number<double>(text), Value::of_floating);
    case Kind::decimal: return parse_decimal(text, values);
    case Kind::varbinary: return values.copy_bytes(text);
    case Kind::date: return if_any(parse_iso_date(text), Value::of_date);
    case Kind::time: return if_any(parse_iso_time(text), Value::of_time);
    case Kind::timestamp: return if_any(parse_iso_timestamp(text), Value::of_timestamp);
    case Kind::zoned_timestamp: return parse_zoned(text, values);
    default: return is_utf8(text) ? std::optional(values.copy_text(text)) : std::nullopt;
  }
}

/// PostgreSQL's spellings of what lies outside the years 1 to 9999.
std::optional<Value> ValueReader::parse_far_date(std::string_view text, ValuePool& values) const {
  if (type_.kind != Kind::date && type_.kind != Kind::timestamp && type_.kind != Kind::zoned_timestamp)
    return std::nullopt;
  if (text == "infinity" || text == "-infinity") return values.copy_text(text);
  const std::size_t dash = text.find('-');
  const std::optional<int> year = parse_number<int>(text.substr(0, dash));
  if (!year || dash == npos) return std::nullopt;
  if (!text.ends_with(" BC")) return parse("+" + std::string(text), values);
  constexpr int earliest = 4714;  // Left to itself, the driver makes -infinity an earlier year.
  if (*year > earliest) return std::nullopt;
  return parse(fmt::format("{:+05}{}", 1 - *year, text.substr(dash, text.size() - dash - 3)), values);
}

std::optional<Value> ValueReader::parse_decimal(std::string_view text, ValuePool& values) const {
  const std::span<char> kept = values.arena().copy(std::span(text));
  std::ranges::replace(kept, ',', '.');  // A driver may follow the server's locale.
  text = {kept.data(), kept.size()};
  const std::optional<std::string_view> digits = decimal::from_text(text, values.arena());
  if (!digits) {
    for (const std::string_view special : {"NaN", "Infinity", "-Infinity"})
      if (to_lower(text) == to_lower(special)) return Value::of_decimal(special);
    return std::nullopt;
  }
  // Some drivers leave out zeros at the end.
  if (type_.scale > 0 && decimal::figures(*digits).scale < *type_.scale) {
    const auto padded = decimal::rescale(*digits, *type_.scale, decimal::Rounding::unnecessary, values.arena());
    if (padded.ok()) return Value::of_decimal(*padded);
  }
  return Value::of_decimal(*digits);
}

}  // namespace penstock::odbc
