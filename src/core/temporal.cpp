#include "core/temporal.hpp"

#include <chrono>
#include <cstdlib>

#include "core/buffer.hpp"
#include "core/number.hpp"

namespace penstock {
namespace {

// std::chrono's calendar ends at year 32767, so whole 400-year cycles are taken out first.
constexpr std::int64_t days_per_cycle = 146'097;
constexpr std::int64_t years_per_cycle = 400;

std::int64_t floor_divide(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

void append_padded(Buffer& out, std::int64_t number, int width) {
  char* first = out.room(static_cast<std::size_t>(width));
  for (int place = width - 1; place >= 0; --place, number /= 10) first[place] = static_cast<char>('0' + number % 10);
  out.advance_to(first + width);
}

void append_fraction(Buffer& out, std::int64_t picos) {
  if (picos == 0) return;
  out.append('.');
  append_padded(out, picos, 12);
  out.truncate(out.view().find_last_not_of('0') + 1);
}

void append_hours_and_minutes(Buffer& out, std::int64_t seconds) {
  append_padded(out, seconds / 3600, 2);
  out.append(':');
  append_padded(out, seconds / 60 % 60, 2);
}

}  // namespace

std::int64_t unix_nanos_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Timestamp Timestamp::now() {
  const std::int64_t nanos = unix_nanos_now();
  return {nanos / std::nano::den, nanos % std::nano::den * picos_per_nano};
}

CivilDate to_civil(Date date) {
  const std::chrono::year_month_day civil{std::chrono::sys_days(std::chrono::days(date.days % days_per_cycle))};
  return {static_cast<int>(civil.year()) + date.days / days_per_cycle * years_per_cycle,
          static_cast<int>(static_cast<unsigned>(civil.month())), static_cast<int>(static_cast<unsigned>(civil.day()))};
}

Date from_civil(CivilDate civil) {
  const std::chrono::sys_days day =
      std::chrono::year(static_cast<int>(civil.year % years_per_cycle)) / civil.month / civil.day;
  return {day.time_since_epoch().count() + civil.year / years_per_cycle * days_per_cycle};
}

Date date_of(Timestamp timestamp) { return {floor_divide(timestamp.seconds, seconds_per_day)}; }

TimeOfDay time_of(Timestamp timestamp) {
  return {(timestamp.seconds - date_of(timestamp).days * seconds_per_day) * picos_per_second + timestamp.picos};
}

void append_iso(Buffer& out, Date date) {
  const CivilDate civil = to_civil(date);
  const std::int64_t year = std::abs(civil.year);
  if (civil.year < 0 || civil.year > 9999) out.append(civil.year < 0 ? '-' : '+');
  if (year > 9999) append_integer(out, year / 10'000);
  append_padded(out, year % 10'000, 4);
  out.append('-');
  append_padded(out, civil.month, 2);
  out.append('-');
  append_padded(out, civil.day, 2);
}

void append_iso(Buffer& out, TimeOfDay time) {
  const std::int64_t seconds = time.picos / picos_per_second;
  append_hours_and_minutes(out, seconds);
  out.append(':');
  append_padded(out, seconds % 60, 2);
  append_fraction(out, time.picos % picos_per_second);
}

void append_iso(Buffer& out, Timestamp timestamp) {
  append_iso(out, date_of(timestamp));
  out.append('T');
  append_iso(out, time_of(timestamp));
}

void append_iso(Buffer& out, const ZonedTimestamp& timestamp) {
  append_iso(out, Timestamp{timestamp.utc.seconds + timestamp.offset_seconds, timestamp.utc.picos});
  const std::int64_t offset = std::abs(timestamp.offset_seconds);
  if (offset == 0) {
    out.append('Z');
    return;
  }
  out.append(timestamp.offset_seconds < 0 ? '-' : '+');
  append_hours_and_minutes(out, offset);
  if (offset % 60 != 0) {
    out.append(':');
    append_padded(out, offset % 60, 2);
  }
}

void append_iso(Buffer& out, const Interval& interval) {
  out.append('P');
  append_integer(out, interval.months);
  out.append('M');
  append_integer(out, interval.days);
  out.append("DT");
  if (interval.seconds == 0 && interval.picos < 0) out.append('-');
  append_integer(out, interval.seconds);
  append_fraction(out, std::abs(interval.picos));
  out.append('S');
}

}  // namespace penstock
