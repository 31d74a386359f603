#include "expr/conversion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/field_attributes.hpp"
#include "core/number.hpp"
#include "core/temporal_parsing.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"
#include "expr/operators.hpp"

namespace penstock::expr {
namespace {

using decimal::Rounding;
using Kind = DeclaredType::Kind;

/// One conversion of a value that is not null.
class Conversion {
 public:
  Conversion(Value value, const DeclaredType& type, Rounding rounding, ValuePool& values)
      : value_(value), type_(type), rounding_(rounding), values_(values) {}

  /// With the figures that `run` filled in.
  [[nodiscard]] const DeclaredType& type() const { return type_; }

  Result<Value> run() {
    switch (type_.kind) {
      case Kind::undeclared: return value_;
      case Kind::boolean: return as_boolean();
      case Kind::tinyint: return as_integer<std::int8_t>();
      case Kind::smallint: return as_integer<std::int16_t>();
      case Kind::integer: return as_integer<std::int32_t>();
      case Kind::bigint: return as_integer<std::int64_t>();
      case Kind::real: return as_float<float>();
      case Kind::double_precision: return as_float<double>();
      case Kind::decimal: return as_decimal();
      case Kind::character:
      case Kind::varchar: return as_text();
      case Kind::varbinary: return as_bytes();
      case Kind::date: return as_date();
      case Kind::time: return as_time();
      case Kind::timestamp: return Value::of_timestamp(PENSTOCK_TRY(rounded(PENSTOCK_TRY(instant()).utc)));
      case Kind::zoned_timestamp: return as_zoned_timestamp();
      case Kind::interval: return as_interval();
      case Kind::list: return only(Type::list);
      case Kind::row:
      case Kind::map: return only(Type::map);
    }
    return impossible();
  }

 private:
  [[nodiscard]] Error impossible() const {
    if (value_.is(Type::text)) return record_error("the text is not a valid " + sql_name({type_.kind}));
    return cannot_use(value_, sql_name(type_));
  }
  [[nodiscard]] Error too_large() const { return record_error("the value does not fit " + sql_name(type_)); }
  [[nodiscard]] Status allow_loss(std::string_view of_what) const {
    if (rounding_ != Rounding::unnecessary) return {};
    return record_error(sql_name(type_) + " would lose " + std::string(of_what),
                        "use a wider type, or name a rounding mode such as HALF_UP or DOWN");
  }
  Result<Value> only(Type type) const { return value_.is(type) ? Result(value_) : impossible(); }

  Result<std::string_view> spelling() {
    if (value_.is(Type::boolean)) return std::string_view(value_.boolean() ? "1" : "0");
    if (is_number(value_)) return to_decimal(value_, values_);
    const auto parsed = value_.is(Type::text) ? decimal::from_text(value_.chars(), values_.arena()) : std::nullopt;
    return parsed ? Result(*parsed) : impossible();
  }

  Result<std::string_view> rescaled(std::string_view exact, std::int64_t scale) {
    const Rounding mode = rounding_ == Rounding::unnecessary ? Rounding::down : rounding_;
    const std::string_view result = PENSTOCK_TRY(decimal::rescale(exact, scale, mode, values_.arena()));
    if (std::is_neq(decimal::compare(result, exact))) PENSTOCK_TRY(allow_loss("digits"));
    return result;
  }

  /// NaN or an infinity, however it is held.
  [[nodiscard]] std::optional<double> non_finite() const {
    if (value_.is(Type::floating))
      return std::isfinite(value_.floating()) ? std::nullopt : std::optional(value_.floating());
    const std::string_view name = value_.is(Type::text) || value_.is(Type::decimal) ? value_.chars() : "";
    return name == "NaN" || name == "Infinity" || name == "-Infinity" ? parse_number<double>(name) : std::nullopt;
  }

  Result<Value> as_boolean() {
    if (value_.is(Type::text)) {
      const std::string word = to_lower(value_.chars().substr(0, 6));
      if (word == "true" || word == "false") return Value::of_boolean(word == "true");
    }
    const std::int64_t number = decimal::to_integer(PENSTOCK_TRY(spelling())).value_or(-1);
    return number == 0 || number == 1 ? Result(Value::of_boolean(number == 1)) : too_large();
  }

  template <class Integer>
  Result<Value> as_integer() {
    const std::optional<std::int64_t> number =
        value_.is(Type::integer) ? value_.integer()
                                 : decimal::to_integer(PENSTOCK_TRY(rescaled(PENSTOCK_TRY(spelling()), 0)));
    return number && std::in_range<Integer>(*number) ? Result(Value::of_integer(*number)) : too_large();
  }

  /// A float counts as its shortest digits, so 0.1 converts with no loss.
  template <class Float>
  Result<Value> as_float() {
    if (const auto special = non_finite()) return Value::of_floating(*special);
    if (value_.is(Type::floating) && type_of(value_, values_).kind == type_.kind) return value_;
    const std::string_view exact = PENSTOCK_TRY(spelling());
    const decimal::Figures figures = decimal::figures(exact);
    const std::optional<Float> nearest = parse_number<Float>(exact);
    if (!nearest && figures.precision > figures.scale) return too_large();
    Float number = nearest.value_or(0);
    const auto error = decimal::compare(decimal::from_float(number, values_.arena()), exact);
    if (std::is_neq(error)) PENSTOCK_TRY(allow_loss("digits"));

    const int direction = rounding_ == Rounding::ceiling ? 1
                          : rounding_ == Rounding::floor ? -1
                          : rounding_ == Rounding::up    ? figures.sign
                          : rounding_ == Rounding::down  ? -figures.sign
                                                         : 0;
    if ((direction > 0 && std::is_lt(error)) || (direction < 0 && std::is_gt(error))) {
      number = std::nextafter(number, static_cast<Float>(direction) * std::numeric_limits<Float>::infinity());
    }
    if (!std::isfinite(number)) return too_large();
    if constexpr (std::is_same_v<Float, float>) return Value::of_single(number);
    return Value::of_floating(number);
  }

  Result<Value> as_decimal() {
    if (non_finite() && !type_.precision) return Value::of_decimal(PENSTOCK_TRY(to_text(value_, values_)));
    const std::string_view exact = PENSTOCK_TRY(spelling());
    const std::int64_t scale = type_.scale ? *type_.scale : std::max<std::int64_t>(decimal::figures(exact).scale, 0);
    const std::string_view result = PENSTOCK_TRY(rescaled(exact, scale));
    const std::int64_t digits = decimal::figures(result).precision;
    if (type_.precision && digits > *type_.precision) return too_large();
    if (!type_.precision) type_.precision = static_cast<std::int32_t>(std::max(digits, scale));
    type_.scale = static_cast<std::int32_t>(scale);
    return Value::of_decimal(result);
  }

  /// In a form that converts back.
  Result<std::string_view> text() {
    if (value_.is(Type::decimal)) return value_.chars();
    if (!value_.is(Type::date) && !value_.is(Type::timestamp)) return to_text(value_, values_);
    Buffer& out = values_.scratch();
    value_.is(Type::date) ? append_iso(out, value_.date()) : append_iso(out, value_.timestamp());
    return values_.arena().copy(out.view());
  }

  Result<Value> as_text() {
    const std::string_view whole = PENSTOCK_TRY(text());
    if (!type_.precision && type_.kind == Kind::varchar) return Value::of_text(whole);
    std::int32_t room = type_.precision.value_or(1);
    const auto* const end =
        std::ranges::find_if(whole, [&](char byte) { return starts_character(byte) && room-- == 0; });
    if (end != whole.end()) {
      if (!value_.is_text_or_bytes()) return too_large();  // The start of a number is another number.
      PENSTOCK_TRY(allow_loss("characters"));
    }
    return Value::of_text({whole.begin(), end});
  }

  Result<Value> as_bytes() {
    if (!value_.is_text_or_bytes()) return impossible();
    const std::size_t room = type_.precision ? static_cast<std::size_t>(*type_.precision) : value_.chars().size();
    if (value_.chars().size() > room) PENSTOCK_TRY(allow_loss("bytes"));
    return Value::of_bytes(value_.chars().substr(0, room));
  }

  [[nodiscard]] Result<ZonedTimestamp> instant() const {
    if (value_.is(Type::zoned_timestamp)) return value_.zoned_timestamp();
    if (const auto utc = value_.is(Type::text) ? parse_iso_timestamp(value_.chars()) : to_instant(value_))
      return ZonedTimestamp{*utc};
    const auto zoned = value_.is(Type::text) ? parse_iso_zoned_timestamp(value_.chars()) : std::nullopt;
    return zoned ? Result(*zoned) : impossible();
  }

  /// Whether `count` units and `rest` more round to the next unit. For a time, down is always earlier.
  [[nodiscard]] Result<bool> rounds_up(std::int64_t count, std::int64_t rest, std::int64_t unit) const {
    if (rest == 0) return false;
    PENSTOCK_TRY(allow_loss("a part of the time"));
    switch (rounding_) {
      case Rounding::up:
      case Rounding::ceiling: return true;
      case Rounding::half_up: return rest * 2 >= unit;
      case Rounding::half_down: return rest * 2 > unit;
      case Rounding::half_even: return rest * 2 > unit || (rest * 2 == unit && count % 2 != 0);
      default: return false;
    }
  }

  [[nodiscard]] Result<Timestamp> rounded(Timestamp time) const {
    std::int64_t unit = 1;
    for (std::int32_t digits = type_.precision.value_or(12); digits < 12; ++digits) unit *= 10;
    const std::int64_t count = time.picos / unit;
    const bool up = PENSTOCK_TRY(rounds_up(unit == picos_per_second ? time.seconds : count, time.picos % unit, unit));
    const std::int64_t picos = (count + (up ? 1 : 0)) * unit;
    return Timestamp{time.seconds + picos / picos_per_second, picos % picos_per_second};
  }

  Result<Value> as_date() {
    const Timestamp time = PENSTOCK_TRY(instant()).utc;
    const std::int64_t days = date_of(time).days;
    const bool up = PENSTOCK_TRY(rounds_up(days, time_of(time).picos, seconds_per_day * picos_per_second));
    return Value::of_date({days + (up ? 1 : 0)});
  }

  Result<Value> as_time() {
    std::optional<TimeOfDay> time = value_.is(Type::text) ? parse_iso_time(value_.chars()) : std::nullopt;
    if (value_.is(Type::time)) time = value_.time();
    if (!time) {
      const Timestamp whole = PENSTOCK_TRY(instant()).utc;
      if (date_of(whole).days != 0) PENSTOCK_TRY(allow_loss("the date"));
      time = time_of(whole);
    }
    const Timestamp result = PENSTOCK_TRY(rounded({time->picos / picos_per_second, time->picos % picos_per_second}));
    return Value::of_time({result.seconds * picos_per_second + result.picos});
  }

  Result<Value> as_zoned_timestamp() {
    ZonedTimestamp time = PENSTOCK_TRY(instant());
    time.utc = PENSTOCK_TRY(rounded(time.utc));
    return Value::of_zoned_timestamp(values_.arena().make(time));
  }

  Result<Value> as_interval() {
    const auto parsed = value_.is(Type::text) ? parse_iso_interval(value_.chars()) : std::nullopt;
    return parsed ? Value::of_interval(values_.arena().make(*parsed)) : only(Type::interval);
  }

  Value value_;
  DeclaredType type_;
  Rounding rounding_;
  ValuePool& values_;
};

}  // namespace

Result<Value> convert(Value value, const DeclaredType& type, Rounding rounding, ValuePool& values) {
  if (type.kind == Kind::undeclared) return value;
  Conversion conversion(value, type, rounding, values);
  const Value content = value.is_null_or_missing() ? Value()
                        : value.is(Type::unknown)  ? value
                                                   : PENSTOCK_TRY(conversion.run());
  return overwriting(value, content.annotated(PENSTOCK_TRY(values.annotate({conversion.type()}))), values);
}

}  // namespace penstock::expr
