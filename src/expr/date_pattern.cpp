#include "expr/date_pattern.hpp"

#include <unicode/locid.h>
#include <unicode/timezone.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::expr {
namespace {

constexpr std::size_t fraction_digits = 12;

void append_padded(Buffer& out, std::int64_t number, std::size_t width) {
  std::array<char, max_integer_chars> room{};
  const std::string_view digits(room.data(), write_integer(room.data(), number));
  for (std::size_t size = digits.size(); size < width; ++size) out.append('0');
  out.append(digits);
}

void append_name(Buffer& out, std::span<const std::string_view> names, int number, std::size_t count) {
  const std::string_view name = names[static_cast<std::size_t>(number - 1)];
  out.append(count < 4 ? name.substr(0, 3) : name);
}

/// `form` is the number of `X`: `+05`, `+0530` or `+05:30`. Seconds, which old offsets have, are not dropped.
void append_offset(Buffer& out, std::int32_t offset, std::size_t form) {
  const std::int32_t seconds = std::abs(offset);
  out.append(offset < 0 ? '-' : '+');
  append_padded(out, seconds / 3600, 2);
  for (const int unit : {60, 1}) {
    if (seconds % (unit * 60) == 0 && (unit == 1 || form == 1)) return;
    if (form == 3) out.append(':');
    append_padded(out, seconds / unit % 60, 2);
  }
}

const std::string& long_name(std::string_view zone, bool is_daylight_saving) {
  thread_local std::map<std::pair<std::string_view, bool>, std::string> names;
  std::string& name = names[{zone, is_daylight_saving}];
  if (name.empty()) {
    const std::unique_ptr<icu::TimeZone> rules(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(zone)));
    icu::UnicodeString text;
    rules->getDisplayName(static_cast<UBool>(is_daylight_saving), icu::TimeZone::LONG, icu::Locale::getUS(), text)
        .toUTF8String(name);
  }
  return name;
}

void append_zone_name(Buffer& out, const Zone& zone, const Zone::Reading& reading, std::size_t count) {
  if (count >= 4 && !zone.name().empty()) {
    out.append(long_name(zone.name(), reading.is_daylight_saving));
  } else if (!reading.abbreviation.empty() && is_ascii_letter(reading.abbreviation.front())) {
    out.append(reading.abbreviation);
  } else {
    out.append("GMT");
    append_offset(out, reading.offset_seconds, 3);
  }
}

std::int64_t day_of_year(Date date) { return date.days - from_civil({to_civil(date).year, 1, 1}).days + 1; }

/// As in the United States, weeks start on Sunday, and a week belongs to the year of its last day.
Date end_of_week(Date date) { return {date.days + 6 - weekday_of(date) % 7}; }

std::int64_t number_for(char letter, Date date, const CivilDate& civil, std::int64_t picos) {
  const std::int64_t seconds = picos / picos_per_second;
  const std::int64_t hour = seconds / 3600;
  switch (letter) {
    case 'y': return civil.year > 0 ? civil.year : 1 - civil.year;
    case 'Y': return to_civil(end_of_week(date)).year;
    case 'M': return civil.month;
    case 'd': return civil.day;
    case 'D': return day_of_year(date);
    case 'F': return (civil.day + 6) / 7;
    case 'w': return (day_of_year(end_of_week(date)) + 6) / 7;
    case 'W': return (civil.day + end_of_week(date).days - date.days + 6) / 7;
    case 'u': return weekday_of(date);
    case 'H': return hour;
    case 'k': return (hour + 23) % 24 + 1;
    case 'K': return hour % 12;
    case 'h': return (hour + 11) % 12 + 1;
    case 'm': return seconds / 60 % 60;
    case 's': return seconds % 60;
    default: return picos % picos_per_second / (picos_per_second / 1000);
  }
}

Status check(const DatePattern::Part& part) {
  if (part.letter == 0) return {};
  if (!part.is_number() && std::string_view("GMEaZXz").find(part.letter) == std::string_view::npos) {
    return record_error("the date pattern has the unknown letter " + quoted(std::string(1, part.letter)),
                        "put plain text in single quotes");
  }
  if ((part.letter == 'X' && part.count > 3) || (part.letter == 'S' && part.count > fraction_digits)) {
    return record_error("a date pattern takes at most 3 X or 12 S in a row");
  }
  return {};
}

}  // namespace

Result<DatePattern> DatePattern::parse(std::string_view pattern) {
  DatePattern parsed;
  std::vector<Part>& parts = parsed.parts_;
  bool in_quotes = false;
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    const char next = pattern.front();
    if (pattern.starts_with("''")) {
      pattern.remove_prefix(1);
    } else if (next == '\'') {
      in_quotes = !in_quotes;
      continue;
    }
    const char letter = in_quotes || !is_ascii_letter(next) ? '\0' : next == 'L' ? 'M' : next;
    if (parts.empty() || parts.back().letter != letter) parts.push_back({letter});
    if (letter == 0) parts.back().literal += next;
    ++parts.back().count;
  }
  if (in_quotes) return record_error("the date pattern has an unclosed quote");
  for (const Part& part : parts) PENSTOCK_TRY(check(part));
  return parsed;
}

void DatePattern::format(Timestamp utc, const Zone& zone, Buffer& out) const {
  const Zone::Reading reading = zone.at(utc);
  const Timestamp local{utc.seconds + reading.offset_seconds, utc.picos};
  const Date date = date_of(local);
  const CivilDate civil = to_civil(date);
  const std::int64_t picos = time_of(local).picos;
  for (const Part& part : parts_) {
    if (part.letter == 'S' && part.count > 3) {
      append_padded(out, local.picos, fraction_digits);
      out.truncate(out.size() - fraction_digits + part.count);
      continue;
    }
    if (part.is_number()) {
      const std::int64_t number = number_for(part.letter, date, civil, picos);
      append_padded(out, (part.letter == 'y' || part.letter == 'Y') && part.count == 2 ? number % 100 : number,
                    part.count);
      continue;
    }
    switch (part.letter) {
      case 'G': out.append(civil.year > 0 ? "AD" : "BC"); break;
      case 'M': append_name(out, month_names, civil.month, part.count); break;
      case 'E': append_name(out, day_names, weekday_of(date), part.count); break;
      case 'a': out.append(picos < seconds_per_day / 2 * picos_per_second ? "AM" : "PM"); break;
      case 'Z': append_offset(out, reading.offset_seconds, 2); break;
      case 'X':
        reading.offset_seconds == 0 ? out.append('Z') : append_offset(out, reading.offset_seconds, part.count);
        break;
      case 'z': append_zone_name(out, zone, reading, part.count); break;
      default: out.append(part.literal);
    }
  }
}

}  // namespace penstock::expr
