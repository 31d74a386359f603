#pragma once

#include "core/decimal.hpp"
#include "core/value_pool.hpp"

namespace penstock::expr {

/// `value` as a value of `type`, which it then declares; attributes that describe the field stay. Null gives a null of
/// that type, and an unknown value stays unknown. A DECIMAL with no figures takes those of the value.
///
/// Losing a digit, a character or a part of a time is an error unless `rounding` names a mode; a number that is too
/// large always is. Text is read strictly, times as ISO 8601, and a time with no zone is in UTC.
Result<Value> convert(Value value, const DeclaredType& type, decimal::Rounding rounding, ValuePool& values);

}  // namespace penstock::expr
