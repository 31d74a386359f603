#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/arena.hpp"
#include "core/buffer.hpp"
#include "core/result.hpp"

// Exact arithmetic on the spelling of decimals: JSON numbers, finite. Results live in the arena, and are plain
// digits unless their scale is negative. One that would pass `limits.decimal-digits` is an error, found quickly.
namespace penstock::decimal {

/// As in Java's RoundingMode. With `unnecessary`, losing a digit other than zero is an error.
enum class Rounding : std::uint8_t { unnecessary, up, down, ceiling, floor, half_up, half_down, half_even };

/// Takes `HALF_UP` or `ROUND_HALF_UP`, in any letter case.
Result<Rounding> parse_rounding(std::string_view name);

/// Turns what people write (`+1.`, `.5`, `007`, `1e3`) into a decimal's spelling, or gives nothing.
std::optional<std::string_view> from_text(std::string_view text, Arena& arena);
/// The shortest digits that read back as `number`, which must be finite.
std::string_view from_float(double number, Arena& arena);
std::string_view from_float(float number, Arena& arena);
/// False for NaN and the infinities, which nothing else here takes.
inline bool is_finite(std::string_view spelling) { return spelling.back() >= '0' && spelling.back() <= '9'; }

struct Figures {
  std::int64_t precision = 1;  ///< The digits from the first that is not zero: 4 for 12.50, and 1 for 0.00.
  std::int64_t scale = 0;
  int sign = 0;
};
Figures figures(std::string_view spelling);

/// By value, so 12.50 equals 12.5.
std::strong_ordering compare(std::string_view left, std::string_view right);

/// The scale is the larger one; for a product, the sum.
Result<std::string_view> add(std::string_view left, std::string_view right, Arena& arena);
Result<std::string_view> subtract(std::string_view left, std::string_view right, Arena& arena);
Result<std::string_view> multiply(std::string_view left, std::string_view right, Arena& arena);
/// Exact if the quotient ends, else 34 significant digits, rounded half to even; never below the left scale.
Result<std::string_view> divide(std::string_view left, std::string_view right, Arena& arena);
/// Has the sign of `left`.
Result<std::string_view> remainder(std::string_view left, std::string_view right, Arena& arena);
std::string_view negate(std::string_view spelling, Arena& arena);
Result<std::string_view> rescale(std::string_view spelling, std::int64_t scale, Rounding rounding, Arena& arena);

/// Nothing if it has a fraction or does not fit.
std::optional<std::int64_t> to_integer(std::string_view spelling);
/// As Java prints a BigDecimal: with an exponent below 1e-6, and for a negative scale.
void append_java_text(Buffer& out, std::string_view spelling);

}  // namespace penstock::decimal
