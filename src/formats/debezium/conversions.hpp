#pragma once

#include "core/result.hpp"
#include "core/schema.hpp"
#include "core/value_pool.hpp"

// How values become data of Debezium's types. Each function takes a value of the Type that its name suggests; those for
// PostgreSQL's own types take the text that the server prints.
namespace penstock::debezium {

using Conversion = Result<Value>(Value value, const DeclaredType& type, ValuePool& values);

namespace convert {

/// Checks that it fits the declared width.
Conversion integer;
/// Checks that a float can hold it.
Conversion real;

/// The unscaled digits at the declared scale.
Conversion decimal;
/// A scale and the unscaled digits, with no zeros at the end of the fraction.
Conversion variable_decimal;
Conversion decimal_text;

// These take the text `infinity` and `-infinity` too.
Conversion date;
Conversion timestamp;
Conversion zoned_timestamp;

Conversion time;
/// Microseconds, with months of average length.
Conversion interval;
Conversion interval_text;
/// Any value, as JSON text.
Conversion json;

Conversion money;
Conversion money_text;
Conversion zoned_time;
Conversion bit;
Conversion bits;
Conversion point;

}  // namespace convert

inline constexpr int money_scale = 2;

/// The digits of a second that the count for a time or timestamp has: 3, 6 or 9.
int fraction_digits(const DeclaredType& type);

}  // namespace penstock::debezium
