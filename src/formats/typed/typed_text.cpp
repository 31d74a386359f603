#include "formats/typed/typed_text.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "core/base64.hpp"
#include "core/decimal.hpp"
#include "core/number.hpp"
#include "core/temporal_parsing.hpp"

namespace penstock::typed {
namespace {

using Kind = DeclaredType::Kind;

const std::array<std::string, DeclaredType::kind_count>& kind_names() {
  static const auto names = [] {
    std::array<std::string, DeclaredType::kind_count> all;
    for (std::size_t kind = 0; kind < all.size(); ++kind) all[kind] = sql_name({static_cast<Kind>(kind)});
    return all;
  }();
  return names;
}

template <class T>
std::optional<Value> value_of(const std::optional<T>& parsed, Value (*make)(T)) {
  return parsed ? std::optional(make(*parsed)) : std::nullopt;
}

template <class T>
std::optional<Value> value_of(const std::optional<T>& parsed, Value (*make)(const T*), ValuePool& values) {
  return parsed ? std::optional(make(values.arena().make(*parsed))) : std::nullopt;
}

}  // namespace

void append_declared(Buffer& out, const DeclaredType& type) {
  out.append(kind_names()[static_cast<std::size_t>(type.kind)]);
  if (!type.precision && !type.scale) return;
  out.append('(');
  if (type.precision) append_integer(out, *type.precision);
  if (type.scale) {
    out.append(',');
    append_integer(out, *type.scale);
  }
  out.append(')');
}

std::optional<DeclaredType> parse_declared(std::string_view text) {
  const std::size_t open = text.find('(');
  const auto* name = std::ranges::find(kind_names(), text.substr(0, open));
  if (name == kind_names().end()) return std::nullopt;
  DeclaredType type{static_cast<Kind>(name - kind_names().begin())};
  if (open == std::string_view::npos) return type;
  if (!text.ends_with(')')) return std::nullopt;

  const std::string_view figures = text.substr(open + 1, text.size() - open - 2);
  const std::size_t comma = figures.find(',');
  type.precision = parse_number<std::int32_t>(figures.substr(0, comma));
  if (comma != std::string_view::npos) type.scale = parse_number<std::int32_t>(figures.substr(comma + 1));
  if ((comma != 0 && !type.precision) || (comma != std::string_view::npos && !type.scale)) return std::nullopt;
  return type;
}

std::optional<Value> parse_as(Type type, std::string_view text, ValuePool& values) {
  switch (type) {
    case Type::integer: return value_of(parse_number<std::int64_t>(text), Value::of_integer);
    case Type::unsigned_integer: return value_of(parse_number<std::uint64_t>(text), Value::of_unsigned);
    case Type::floating: return value_of(parse_number<double>(text), Value::of_floating);
    case Type::decimal:
      if (text == "NaN" || text == "Infinity" || text == "-Infinity") return Value::of_decimal(text);
      return value_of(decimal::from_text(text, values.arena()), Value::of_decimal);
    case Type::bytes: {
      const Result<std::string_view> bytes = base64::decode(text, values.arena());
      return bytes.ok() ? std::optional(Value::of_bytes(*bytes)) : std::nullopt;
    }
    case Type::date: return value_of(parse_iso_date(text), Value::of_date);
    case Type::time: return value_of(parse_iso_time(text), Value::of_time);
    case Type::timestamp: return value_of(parse_iso_timestamp(text), Value::of_timestamp);
    case Type::zoned_timestamp: return value_of(parse_iso_zoned_timestamp(text), Value::of_zoned_timestamp, values);
    case Type::interval: return value_of(parse_iso_interval(text), Value::of_interval, values);
    default: return std::nullopt;
  }
}

}  // namespace penstock::typed
