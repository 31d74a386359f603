#include "formats/kcop/time_formats.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "core/text.hpp"

namespace penstock::kcop {

void append_time(Buffer& out, TimeOfDay time, std::size_t digits) {
  constexpr std::size_t clock_size = 8;
  const std::size_t start = out.size();
  append_iso(out, time);
  if (digits == 0) return;
  if (out.size() - start == clock_size) out.append('.');
  const std::size_t zeros = start + clock_size + 1 + digits - out.size();
  out.advance_to(std::fill_n(out.room(zeros), zeros, '0'));
}

void append_timestamp(Buffer& out, Timestamp time, char separator) {
  append_iso(out, date_of(time));
  out.append(separator);
  append_time(out, time_of(time), all_fraction_digits);
}

void append_offset(Buffer& out, std::int32_t seconds) {
  out.append(seconds < 0 ? '-' : '+');
  append_iso(out, TimeOfDay{std::abs(seconds) * picos_per_second});
  if (seconds % 60 == 0) out.truncate(out.size() - std::string_view(":00").size());
}

Result<TimePattern> TimePattern::parse(std::string_view pattern) {
  std::vector<std::string> pieces(1);
  for (bool in_quotes = false; !pattern.empty();) {
    if (!in_quotes && consume_prefix(pattern, "T")) {
      pieces.emplace_back();
    } else if (!in_quotes && consume_prefix(pattern, "SSSNNN")) {
      // DatePattern reads a run of more than three S as that many decimals.
      pieces.back().append(consume_prefix(pattern, "nnnppp") ? 12 : consume_prefix(pattern, "nnn") ? 9 : 6, 'S');
    } else {
      in_quotes = in_quotes != pattern.starts_with('\'');
      pieces.back() += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  TimePattern parsed;
  for (const std::string& piece : pieces) parsed.pieces_.push_back(PENSTOCK_TRY(expr::DatePattern::parse(piece)));
  return parsed;
}

void TimePattern::format(const ZonedTimestamp& time, Buffer& out) const {
  const expr::Zone zone = time.offset_seconds == 0 ? utc_ : expr::Zone::fixed(time.offset_seconds);
  for (const expr::DatePattern& piece : pieces_) {
    if (&piece != pieces_.data()) append_offset(out, time.offset_seconds);
    piece.format(time.utc, zone, out);
  }
}

std::size_t TimePattern::length() const {
  // The last moment of a Wednesday in September, which have the longest names.
  const Date day = from_civil({2022, 9, 28});
  Buffer sample;
  format({{(day.days + 1) * seconds_per_day - 1, picos_per_second - 1}}, sample);
  return count_characters(sample.view());
}

}  // namespace penstock::kcop
