#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/value_pool.hpp"

// How operands, arguments and results become the type that is needed. Errors name types, never values.
namespace penstock::expr {

/// Null gives nothing. Floats, decimals and dates are spelled as in Java, and containers as JSON.
Status append_text(Buffer& out, Value value, const ValuePool& values);
/// As Java prints a double, or a float: `2.0`, `1.0E10`, `NaN`.
void append_java_float(Buffer& out, double number, bool single_precision);

/// Uses the pool's scratch buffer.
Result<std::string_view> to_text(Value value, ValuePool& values);

/// Null is false, and text is true only if it is `true` in any letter case.
Result<bool> to_boolean(Value value);

/// An integer, float or decimal, or null for null. Empty text is 0. Text with a point or exponent is a float, and other
/// text an integer, unless that would lose digits. Numbers keep their annotation.
Result<Value> to_number(Value value, ValuePool& values);
/// Null is 0. A fraction is cut off, as StreamSets does; a number out of range is an error.
Result<std::int64_t> to_integer(Value value, ValuePool& values);
/// Null is 0. Gives the nearest float.
Result<double> to_double(Value value, ValuePool& values);
/// The spelling of the same number: exact for integers and text, and the shortest digits for a float. Null is 0.
/// NaN and infinity are errors.
Result<std::string_view> to_decimal(Value value, ValuePool& values);

/// A date, timestamp or zoned timestamp as a time in UTC; nothing for other types.
std::optional<Timestamp> to_instant(Value value);

/// "cannot use `type` as `wanted`".
Error cannot_use(Value value, std::string_view wanted);

}  // namespace penstock::expr
