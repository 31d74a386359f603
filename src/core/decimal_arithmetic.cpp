#include <fmt/format.h>
#include <gmpxx.h>

#include <array>
#include <string>

#include "core/decimal.hpp"
#include "core/decimal_parts.hpp"
#include "core/limits.hpp"
#include "core/number.hpp"
#include "core/short_decimal.hpp"

// Each operation is written once, over its integer type. It first bounds the digits that it will need, and takes the
// narrowest type that surely holds them.
namespace penstock::decimal {
namespace {

using Word = std::int64_t;
__extension__ using Small = __int128;
using Large = mpz_class;
// Each leaves room for doubling.
constexpr std::int64_t word_digits = 18;
constexpr std::int64_t small_digits = 37;
constexpr std::int64_t quotient_digits = 34;

template <class Integer>
Integer power_of_ten(std::int64_t exponent) {
  if constexpr (!std::is_same_v<Integer, Large>) {
    static constexpr auto powers = [] {
      std::array<Small, small_digits + 1> table{1};
      for (std::size_t index = 1; index < table.size(); ++index) table[index] = table[index - 1] * 10;
      return table;
    }();
    return static_cast<Integer>(powers[static_cast<std::size_t>(exponent)]);
  } else {
    Large power;
    mpz_ui_pow_ui(power.get_mpz_t(), 10, static_cast<unsigned long>(exponent));
    return power;
  }
}

/// The number times 10 to the `scale`, which must not be below its own.
template <class Integer>
Integer unscaled(const Parts& parts, std::int64_t scale) {
  Integer number = 0;
  if (parts.sign() == 0) return number;
  if constexpr (std::is_same_v<Integer, Word>) {
    number = static_cast<Word>(parts.low_digits);
  } else if constexpr (std::is_same_v<Integer, Small>) {
    for (const std::string_view digits : {parts.whole, parts.fraction}) {
      for (const char digit : digits) number = number * 10 + (digit - '0');
    }
  } else {
    number.set_str(std::string(parts.whole).append(parts.fraction), 10);
  }
  if (scale > parts.scale) number *= power_of_ten<Integer>(scale - parts.scale);
  return parts.negative ? Integer(-number) : number;
}

std::int64_t digits_at_scale(const Parts& parts, std::int64_t scale) {
  return parts.sign() == 0 ? 0 : parts.magnitude() + scale;
}

Error too_many_digits() {
  return record_error(fmt::format("the result needs over {}", describe_count(limits().decimal_digits, "digit")),
                      "round the numbers first, or raise limits.decimal-digits");
}

Result<std::string_view> spell_digits(std::string_view digits, std::int64_t scale, Arena& arena) {
  const bool negative = consume_prefix(digits, "-");
  const auto width = static_cast<std::size_t>(std::max(std::ssize(digits), std::abs(scale) + 1));
  if (width > limits().decimal_digits) return too_many_digits();
  char* const first = arena.allocate<char>(width + max_integer_chars + 3);
  char* end = first;
  if (negative) *end++ = '-';
  if (scale > 0) end = std::fill_n(end, width - digits.size(), '0');
  end = std::ranges::copy(digits, end).out;
  if (scale > 0) {
    std::copy_backward(end - scale, end, end + 1);
    *(end++ - scale) = '.';
  } else if (scale < 0) {
    end = write_integer(std::ranges::copy(std::string_view("E+"), end).out, -scale);
  }
  return std::string_view(first, end);
}

Result<std::string_view> spell(Word number, std::int64_t scale, Arena& arena) {
  if (scale >= 0 && scale <= Short::max_scale) return Short{number, static_cast<std::int32_t>(scale)}.spell(arena);
  return spell_digits(fmt::format_int(number).c_str(), scale, arena);
}

Result<std::string_view> spell(Small number, std::int64_t scale, Arena& arena) {
  std::array<char, small_digits + 3> digits{};
  return spell_digits({digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number)}, scale, arena);
}

Result<std::string_view> spell(const Large& number, std::int64_t scale, Arena& arena) {
  return spell_digits(number.get_str(), scale, arena);
}

/// Calls `operation` with a zero of an integer type that holds `digits`.
Result<std::string_view> with_room_for(std::int64_t digits, auto operation) {
  if (digits <= word_digits) return operation(Word{});
  if (digits <= small_digits) return operation(Small{});
  // Steps on the way may be longer than the result, but not without bound.
  if (std::cmp_greater(digits, 8 * limits().decimal_digits + 2 * quotient_digits)) return too_many_digits();
  return operation(Large{});
}

/// Gives nothing if a remainder is left and `rounding` is `unnecessary`.
template <class Integer>
std::optional<Integer> rounded_quotient(const Integer& dividend, const Integer& divisor, Rounding rounding) {
  Integer quotient = dividend / divisor;
  const Integer left = dividend - quotient * divisor;
  if (left == 0) return quotient;
  const bool negative = (dividend < 0) != (divisor < 0);
  const Integer past_half = Integer(left < 0 ? -2 : 2) * left - Integer(divisor < 0 ? -1 : 1) * divisor;
  bool away = false;
  switch (rounding) {
    case Rounding::unnecessary: return std::nullopt;
    case Rounding::up: away = true; break;
    case Rounding::down: break;
    case Rounding::ceiling: away = !negative; break;
    case Rounding::floor: away = negative; break;
    case Rounding::half_up: away = past_half >= 0; break;
    case Rounding::half_down: away = past_half > 0; break;
    case Rounding::half_even: away = past_half > 0 || (past_half == 0 && quotient % 2 != 0); break;
  }
  return Integer(quotient + (!away ? 0 : negative ? -1 : 1));
}

/// Applies `combine` to both numbers at the larger scale.
Result<std::string_view> at_common_scale(const Parts& left, const Parts& right, Arena& arena, auto combine) {
  const std::int64_t scale = std::max(left.scale, right.scale);
  const std::int64_t digits = std::max(digits_at_scale(left, scale), digits_at_scale(right, scale)) + 1;
  return with_room_for(digits, [&]<class Integer>(const Integer&) {
    return spell(Integer(combine(unscaled<Integer>(left, scale), unscaled<Integer>(right, scale))), scale, arena);
  });
}

/// The quotient at `scale`. Without rounding it is exact or an error; trailing zeros go, down to `least_scale`.
Result<std::string_view> quotient_at(const Parts& left, const Parts& right, std::int64_t scale,
                                     std::int64_t least_scale, Rounding rounding, Arena& arena) {
  const std::int64_t right_scale = std::max(right.scale, left.scale - scale);
  const std::int64_t left_scale = right_scale + scale;
  const std::int64_t digits = std::max(digits_at_scale(left, left_scale), digits_at_scale(right, right_scale));
  return with_room_for(digits, [&]<class Integer>(const Integer&) -> Result<std::string_view> {
    auto quotient =
        rounded_quotient(unscaled<Integer>(left, left_scale), unscaled<Integer>(right, right_scale), rounding);
    if (!quotient) return std::string_view();
    // In strides that halve, so that a long run of zeros does not cost a division each.
    for (std::int64_t stride = scale - least_scale; stride > 0; stride = std::min(stride, scale - least_scale)) {
      const auto power = power_of_ten<Integer>(stride = std::min(stride, digits));
      if (*quotient % power == 0) {
        *quotient /= power;
        scale -= stride;
      } else {
        stride /= 2;
      }
    }
    return spell(*quotient, scale, arena);
  });
}

Error division_by_zero() { return record_error("division by zero"); }

}  // namespace

Result<std::string_view> add(std::string_view left, std::string_view right, Arena& arena) {
  return at_common_scale(Parts(left), Parts(right), arena, std::plus());
}

Result<std::string_view> subtract(std::string_view left, std::string_view right, Arena& arena) {
  return at_common_scale(Parts(left), Parts(right), arena, std::minus());
}

Result<std::string_view> remainder(std::string_view left, std::string_view right, Arena& arena) {
  const Parts divisor(right);
  if (divisor.sign() == 0) return division_by_zero();
  return at_common_scale(Parts(left), divisor, arena, std::modulus());
}

Result<std::string_view> multiply(std::string_view left_spelling, std::string_view right_spelling, Arena& arena) {
  const Parts left(left_spelling);
  const Parts right(right_spelling);
  return with_room_for(left.digit_count() + right.digit_count(), [&]<class Integer>(const Integer&) {
    return spell(Integer(unscaled<Integer>(left, left.scale) * unscaled<Integer>(right, right.scale)),
                 left.scale + right.scale, arena);
  });
}

Result<std::string_view> divide(std::string_view left_spelling, std::string_view right_spelling, Arena& arena) {
  const Parts left(left_spelling);
  const Parts right(right_spelling);
  if (right.sign() == 0) return division_by_zero();
  const std::int64_t least_scale = std::max<std::int64_t>(left.scale, 0);
  if (left.sign() == 0) return spell(Word{}, least_scale, arena);

  // A divisor of n digits has under 4n factors of two or five, so a quotient that ends does so within 4n places.
  const std::int64_t ending_scale = std::max(least_scale, left.scale - right.scale + 4 * right.digit_count());
  const std::string_view exact =
      PENSTOCK_TRY(quotient_at(left, right, ending_scale, least_scale, Rounding::unnecessary, arena));
  if (!exact.empty()) return exact;

  std::size_t place = 0;
  while (left.digit(place) == right.digit(place)) ++place;  // Ends, since equal digits divide exactly.
  const std::int64_t magnitude =
      left.magnitude() - right.magnitude() + (left.digit(place) > right.digit(place) ? 1 : 0);
  const std::int64_t scale = std::max(least_scale, quotient_digits - magnitude);
  return quotient_at(left, right, scale, scale, Rounding::half_even, arena);
}

Result<std::string_view> rescale(std::string_view spelling, std::int64_t scale, Rounding rounding, Arena& arena) {
  if (std::cmp_greater(std::abs(scale), limits().decimal_digits)) return too_many_digits();
  static const Parts one("1");
  Parts number(spelling);
  // All numbers that are far smaller than the last place round alike, so a huge exponent needs no huge divisor.
  number.scale = std::min(number.scale, scale + number.digit_count() + 2);
  const std::string_view rounded = PENSTOCK_TRY(quotient_at(number, one, scale, scale, rounding, arena));
  if (!rounded.empty()) return rounded;
  return record_error(fmt::format("the number has digits past scale {}", scale),
                      "name a rounding mode, such as HALF_UP");
}

}  // namespace penstock::decimal
