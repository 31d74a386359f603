#include "core/temporal.hpp"

#include <array>
#include <chrono>
#include <cstdlib>

#include "core/buffer.hpp"
#include "core/number.hpp"

namespace penstock {
namespace {

// The calendar repeats every 400 years. Within a cycle, years are counted from March, which puts the leap day last.
constexpr std::int64_t days_per_cycle = 146'097;
constexpr std::int64_t years_per_cycle = 400;
constexpr std::int64_t days_from_march_of_year_0 = 719'468;
/// Enough for any of the forms.
constexpr std::size_t max_iso_chars = 64;

std::int64_t floor_divide(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

char* write_pair(char* to, std::uint32_t number) {
  static constexpr auto pairs = [] {
    std::array<std::array<char, 2>, 100> all{};
    for (std::size_t each = 0; each < all.size(); ++each)
      all[each] = {static_cast<char>('0' + each / 10), static_cast<char>('0' + each % 10)};
    return all;
  }();
  std::memcpy(to, pairs[number].data(), 2);
  return to + 2;
}

char* write_pair_after(char separator, char* to, std::uint32_t number) {
  *to = separator;
  return write_pair(to + 1, number);
}

char* write_six_digits(char* to, std::uint32_t number) {
  return write_pair(write_pair(write_pair(to, number / 10'000), number / 100 % 100), number % 100);
}

char* write_fraction(char* to, std::int64_t picos) {
  if (picos == 0) return to;
  *to = '.';
  to = write_six_digits(to + 1, static_cast<std::uint32_t>(picos / 1'000'000));
  if (picos % 1'000'000 != 0) to = write_six_digits(to, static_cast<std::uint32_t>(picos % 1'000'000));
  while (to[-1] == '0') --to;
  return to;
}

char* write_clock(char* to, std::uint32_t seconds) {
  return write_pair_after(':', write_pair_after(':', write_pair(to, seconds / 3600), seconds / 60 % 60), seconds % 60);
}

char* write_date(char* to, Date date) {
  const CivilDate civil = to_civil(date);
  std::int64_t year = civil.year;
  if (year < 0 || year > 9999) [[unlikely]] {
    *to++ = year < 0 ? '-' : '+';
    year = std::abs(year);
    if (year > 9999) to = write_integer(to, year / 10'000);
    year %= 10'000;
  }
  const auto digits = static_cast<std::uint32_t>(year);
  to = write_pair(write_pair(to, digits / 100), digits % 100);
  return write_pair_after('-', write_pair_after('-', to, static_cast<std::uint32_t>(civil.month)),
                          static_cast<std::uint32_t>(civil.day));
}

char* write_timestamp(char* to, Timestamp timestamp) {
  const Date date = date_of(timestamp);
  to = write_date(to, date);
  *to = 'T';
  return write_fraction(
      write_clock(to + 1, static_cast<std::uint32_t>(timestamp.seconds - date.days * seconds_per_day)),
      timestamp.picos);
}

}  // namespace

std::int64_t unix_nanos_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Timestamp Timestamp::now() {
  const std::int64_t nanos = unix_nanos_now();
  return {nanos / std::nano::den, nanos % std::nano::den * picos_per_nano};
}

// Both follow Neri and Schneider, "Euclidean affine functions and their application to calendar algorithms".
CivilDate to_civil(Date date) {
  const std::int64_t days = date.days + days_from_march_of_year_0;
  const std::int64_t cycle = floor_divide(days, days_per_cycle);
  const auto quarters = 4 * static_cast<std::uint32_t>(days - cycle * days_per_cycle) + 3;
  const std::uint32_t quarters_of_century = quarters % 146'097 | 3;
  const std::uint32_t year = quarters / 146'097 * 100 + quarters_of_century / 1461;
  const std::uint32_t month_and_day = 2141 * (quarters_of_century % 1461 / 4) + 197'913;
  const auto month = static_cast<int>(month_and_day >> 16);
  return {cycle * years_per_cycle + year + (month > 12 ? 1 : 0), month > 12 ? month - 12 : month,
          static_cast<int>((month_and_day & 0xFFFF) / 2141) + 1};
}

Date from_civil(CivilDate civil) {
  const bool is_early = civil.month <= 2;
  const std::int64_t march_year = civil.year - (is_early ? 1 : 0);
  const std::int64_t cycle = floor_divide(march_year, years_per_cycle);
  const auto year = static_cast<std::uint32_t>(march_year - cycle * years_per_cycle);
  const int day_of_year = (979 * (is_early ? civil.month + 12 : civil.month) - 2919) / 32 + civil.day - 1;
  return {cycle * days_per_cycle + (1461 * year / 4 - year / 100) + day_of_year - days_from_march_of_year_0};
}

Date date_of(Timestamp timestamp) { return {floor_divide(timestamp.seconds, seconds_per_day)}; }

TimeOfDay time_of(Timestamp timestamp) {
  return {(timestamp.seconds - date_of(timestamp).days * seconds_per_day) * picos_per_second + timestamp.picos};
}

void append_iso(Buffer& out, Date date) { out.advance_to(write_date(out.room(max_iso_chars), date)); }

void append_iso(Buffer& out, TimeOfDay time) {
  char* const to = write_clock(out.room(max_iso_chars), static_cast<std::uint32_t>(time.picos / picos_per_second));
  out.advance_to(write_fraction(to, time.picos % picos_per_second));
}

void append_iso(Buffer& out, Timestamp timestamp) {
  out.advance_to(write_timestamp(out.room(max_iso_chars), timestamp));
}

void append_iso(Buffer& out, const ZonedTimestamp& timestamp) {
  const std::int32_t offset = timestamp.offset_seconds;
  char* to = write_timestamp(out.room(max_iso_chars), {timestamp.utc.seconds + offset, timestamp.utc.picos});
  *to++ = offset == 0 ? 'Z' : offset < 0 ? '-' : '+';
  if (offset != 0) to = write_clock(to, static_cast<std::uint32_t>(std::abs(offset))) - (offset % 60 == 0 ? 3 : 0);
  out.advance_to(to);
}

void append_iso(Buffer& out, const Interval& interval) {
  out.append('P');
  append_integer(out, interval.months);
  out.append('M');
  append_integer(out, interval.days);
  out.append("DT");
  if (interval.seconds == 0 && interval.picos < 0) out.append('-');
  append_integer(out, interval.seconds);
  out.advance_to(write_fraction(out.room(max_iso_chars), std::abs(interval.picos)));
  out.append('S');
}

}  // namespace penstock
