#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/arena.hpp"
#include "core/decimal_parts.hpp"

// A decimal as Avro and Kafka Connect hold it: its digits as one integer, in big-endian two's complement.
namespace penstock::avro {

/// The decimal's spelling, or nothing if it has over `max_digits` digits.
std::optional<std::string_view> spell_unscaled(std::string_view unscaled, std::int64_t scale, std::int64_t max_digits,
                                               Arena& arena);

/// Whether `number` has nothing but zeros past `scale` places.
bool fits_scale(const decimal::Parts& number, std::int64_t scale);

/// The fewest bytes that hold `number` at `scale`. Requires `fits_scale`, and a number of digits that the caller has
/// bounded.
std::string_view unscaled_bytes(const decimal::Parts& number, std::int64_t scale, Arena& arena);

}  // namespace penstock::avro
