#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace penstock {

class Buffer;

inline constexpr std::int64_t picos_per_nano = 1000;
inline constexpr std::int64_t picos_per_second = 1'000'000'000'000;
inline constexpr std::int64_t seconds_per_day = 86'400;

/// A day of the proleptic Gregorian calendar, counted from 1970-01-01.
struct Date {
  std::int64_t days = 0;
  auto operator<=>(const Date&) const = default;
};

/// From midnight up to and including 24:00:00.
struct TimeOfDay {
  std::int64_t picos = 0;
  auto operator<=>(const TimeOfDay&) const = default;
};

/// A date and time with no zone, counted from 1970-01-01T00:00:00. Spans a billion years either way.
struct Timestamp {
  std::int64_t seconds = 0;
  std::int64_t picos = 0;  ///< Within the second; never negative.
  auto operator<=>(const Timestamp&) const = default;

  /// The time in UTC.
  static Timestamp now();
};

/// An instant, and the clock on which it was read.
struct ZonedTimestamp {
  Timestamp utc;
  std::int32_t offset_seconds = 0;
  std::string_view zone;  ///< An IANA name, or empty for a bare offset.
  bool operator==(const ZonedTimestamp&) const = default;
};

/// Months, days and time stay apart, since neither of the first two has a fixed length.
struct Interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t seconds = 0;
  std::int64_t picos = 0;  ///< Within the second, with the sign of `seconds`.
  bool operator==(const Interval&) const = default;
};

/// The year is astronomical: 0 is 1 BC.
struct CivilDate {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
  bool operator==(const CivilDate&) const = default;
};

CivilDate to_civil(Date date);
Date from_civil(CivilDate civil);
Date date_of(Timestamp timestamp);
TimeOfDay time_of(Timestamp timestamp);

std::int64_t unix_nanos_now();

// ISO 8601 with every digit that is not a trailing zero. Years outside 0000 to 9999 have a sign.
void append_iso(Buffer& out, Date date);
void append_iso(Buffer& out, TimeOfDay time);
void append_iso(Buffer& out, Timestamp timestamp);
void append_iso(Buffer& out, const ZonedTimestamp& timestamp);
void append_iso(Buffer& out, const Interval& interval);

}  // namespace penstock
