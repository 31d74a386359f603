#include "formats/avro/unscaled.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "core/number.hpp"

namespace penstock::avro {
namespace {

/// Every number of this many digits fits 63 bits.
constexpr std::int64_t machine_digits = 18;

std::string_view spell(bool negative, std::string_view digits, std::int64_t scale, Arena& arena) {
  const auto places = static_cast<std::size_t>(std::max<std::int64_t>(scale, 0));
  char* const first = arena.allocate<char>(std::max(digits.size(), places) + 3 + (scale < 0 ? max_integer_chars : 0));
  char* to = first;
  if (negative) *to++ = '-';
  const std::size_t whole = digits.size() - std::min(digits.size(), places);
  if (whole == 0) *to++ = '0';
  to = std::copy_n(digits.begin(), whole, to);
  if (scale > 0) {
    *to++ = '.';
    to = std::fill_n(to, places - (digits.size() - whole), '0');
    to = std::ranges::copy(digits.substr(whole), to).out;
  } else if (scale < 0) {
    *to++ = 'e';
    to = write_integer(to, -scale);
  }
  return {first, to};
}

mpz_class two_to_the(std::size_t bits) { return mpz_class(1) << bits; }

std::string_view large_unscaled_bytes(const decimal::Parts& number, std::size_t digit_count, Arena& arena) {
  std::string digits(digit_count, '0');
  for (std::size_t index = 0; index < digit_count; ++index) digits[index] = number.digit(index);
  mpz_class value(digits, 10);
  const std::size_t size = mpz_sizeinbase(mpz_class(value - (number.negative ? 1 : 0)).get_mpz_t(), 2) / 8 + 1;
  if (number.negative) value = two_to_the(8 * size) - value;
  char* const first = arena.allocate<char>(size);
  first[0] = 0;  // Where the sign alone needs a byte.
  const std::size_t used = (mpz_sizeinbase(value.get_mpz_t(), 2) + 7) / 8;
  mpz_export(first + size - used, nullptr, 1, 1, 1, 0, value.get_mpz_t());
  return {first, size};
}

}  // namespace

std::optional<std::string_view> spell_unscaled(std::string_view unscaled, std::int64_t scale, std::int64_t max_digits,
                                               Arena& arena) {
  const bool negative = !unscaled.empty() && !is_ascii(unscaled.front());
  const char padding = negative ? '\xFF' : '\0';
  while (unscaled.size() >= sizeof(std::uint64_t) && unscaled.front() == padding) unscaled.remove_prefix(1);
  const auto checked = [&](std::string_view digits) {
    return std::ssize(digits) > max_digits ? std::nullopt : std::optional(spell(negative, digits, scale, arena));
  };
  if (unscaled.size() < sizeof(std::uint64_t)) [[likely]] {
    std::uint64_t bits = negative ? ~std::uint64_t{0} : 0;
    for (const char byte : unscaled) bits = bits << 8 | static_cast<unsigned char>(byte);
    std::array<char, max_integer_chars> digits{};
    return checked({digits.data(), write_integer(digits.data(), negative ? -bits : bits)});
  }
  if (std::ssize(unscaled) > max_digits) return std::nullopt;
  mpz_class value;
  mpz_import(value.get_mpz_t(), unscaled.size(), 1, 1, 1, 0, unscaled.data());
  if (negative) value = two_to_the(8 * unscaled.size()) - value;
  return checked(value.get_str());
}

bool fits_scale(const decimal::Parts& number, std::int64_t scale) {
  for (std::int64_t at = std::max<std::int64_t>(number.magnitude() + scale, 0); at < number.digit_count(); ++at) {
    if (number.digit(static_cast<std::size_t>(at)) != '0') return false;
  }
  return true;
}

std::string_view unscaled_bytes(const decimal::Parts& number, std::int64_t scale, Arena& arena) {
  const std::int64_t digit_count = number.sign() == 0 ? 0 : number.magnitude() + scale;
  if (digit_count > machine_digits) return large_unscaled_bytes(number, static_cast<std::size_t>(digit_count), arena);
  std::uint64_t bits = number.low_digits;
  if (digit_count != number.digit_count()) {
    bits = 0;
    for (std::size_t at = 0; std::cmp_less(at, digit_count); ++at) {
      bits = bits * 10 + static_cast<unsigned>(number.digit(at) - '0');
    }
  }
  if (number.negative) bits = -bits;
  const auto size = static_cast<std::size_t>(std::bit_width(number.sign() < 0 ? ~bits : bits)) / 8 + 1;
  const auto* const big_endian = reinterpret_cast<const char*>(arena.make(__builtin_bswap64(bits)));
  return {big_endian + sizeof bits - size, size};
}

}  // namespace penstock::avro
