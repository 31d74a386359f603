#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "expr/date_pattern.hpp"

namespace penstock::kcop {

inline constexpr std::size_t all_fraction_digits = 12;

/// Requires a time that has no more than `digits` decimals, and writes just that many.
void append_time(Buffer& out, TimeOfDay time, std::size_t digits);
/// As in `2024-03-01T09:30:00.123456000000`, with `separator` for the `T`.
void append_timestamp(Buffer& out, Timestamp time, char separator);
/// As in `+05:30`. It has seconds only if they are not zero.
void append_offset(Buffer& out, std::int32_t seconds);

inline Timestamp local_time(const ZonedTimestamp& time) {
  return {time.utc.seconds + time.offset_seconds, time.utc.picos};
}

/// One of Java's date patterns with IBM's additions: after `SSS`, `NNN`, `nnn` and `ppp` go on down to the picosecond,
/// and `T` is the offset.
class TimePattern {
 public:
  static Result<TimePattern> parse(std::string_view pattern);

  void format(const ZonedTimestamp& time, Buffer& out) const;
  /// Of the longest text that it gives, up to the year 9999.
  [[nodiscard]] std::size_t length() const;

 private:
  std::vector<expr::DatePattern> pieces_;  // The offset stands between each two.
  expr::Zone utc_;
};

/// How date and timestamp columns are written.
struct TimeFormats {
  enum class Style : std::uint8_t { legacy, avro, pattern };

  Style date_style = Style::legacy;
  Style timestamp_style = Style::legacy;
  TimePattern date = *TimePattern::parse("yyyy-MM-dd");
  TimePattern timestamp = *TimePattern::parse("yyyy-MM-dd HH:mm:ss.SSSNNNnnnppp");
  TimePattern zoned_timestamp = *TimePattern::parse("yyyy-MM-dd HH:mm:ss.SSSNNNnnnppp T");
};

}  // namespace penstock::kcop
