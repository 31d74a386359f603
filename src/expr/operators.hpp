#pragma once

#include <compare>
#include <cstdint>

#include "core/value_pool.hpp"

namespace penstock::expr {

enum class Arithmetic : std::uint8_t { add, subtract, multiply, divide, remainder };

/// Null if either side is. Exact if either side is a decimal, or an integer that a float would have to round; else in
/// floats if either side is one, or for a division; else in 64-bit integers, where overflow is an error.
Result<Value> calculate(Arithmetic operation, Value left, Value right, ValuePool& values);
Result<Value> negate(Value operand, ValuePool& values);
/// The type that `calculate` gives for columns of these types, with the figures that a decimal result can need.
DeclaredType calculated_type(Arithmetic operation, const DeclaredType& left, const DeclaredType& right);

/// Null equals only null. If either side is a number, both are compared as numbers, exactly.
Result<bool> equals(Value left, Value right, ValuePool& values);
/// Null and NaN are unordered, but null is equivalent to null. Text is ordered by UTF-16 unit, and times by instant.
Result<std::partial_ordering> order(Value left, Value right, ValuePool& values);

inline bool is_number(Value value) { return value.type() >= Type::integer && value.type() <= Type::decimal; }

}  // namespace penstock::expr
