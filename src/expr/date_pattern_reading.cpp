#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "core/number.hpp"
#include "core/temporal_parsing.hpp"
#include "core/text.hpp"
#include "expr/date_pattern.hpp"

namespace penstock::expr {
namespace {

using Part = DatePattern::Part;

/// Abbreviations that mean one thing, and those of North America, in hours.
constexpr auto known_abbreviations = std::to_array<std::pair<std::string_view, int>>(
    {{"Z", 0},    {"UTC", 0},   {"GMT", 0},   {"EST", -5},  {"EDT", -4},  {"CST", -6},  {"CDT", -5},
     {"MST", -7}, {"MDT", -6},  {"PST", -8},  {"PDT", -7},  {"AKST", -9}, {"AKDT", -8}, {"HST", -10},
     {"WET", 0},  {"WEST", 1},  {"CET", 1},   {"CEST", 2},  {"EET", 2},   {"EEST", 3},  {"JST", 9},
     {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}});

/// Gathers the parts of one text. Each `read` says whether the text fits.
class DateReader {
 public:
  explicit DateReader(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// A number has the width of its letters only if `abuts` another.
  bool read(const Part& part, bool abuts) {
    if (part.letter == 0) return consume_prefix(rest_, part.literal);
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (part.is_number()) return read_number(part, take_while(is_digit, abuts ? part.count : rest_.size()));
    switch (part.letter) {
      case 'G': return read_name(std::to_array<std::string_view>({"AD", "BC"}), era_);
      case 'a': return read_name(std::to_array<std::string_view>({"AM", "PM"}), half_of_day_);
      case 'M': return read_name(DatePattern::month_names, civil_.month);
      case 'E': return read_name(DatePattern::day_names, weekday_);
      default: return read_zone();
    }
  }

  [[nodiscard]] Result<Timestamp> instant(const Zone& zone) const {
    const std::int64_t year = era_ == 2 ? 1 - year_ : year_;
    std::optional<Date> date = checked_date({year, civil_.month, civil_.day});
    if (date && day_of_year_ > 0) date->days = from_civil({year, 1, 1}).days + day_of_year_ - 1;
    if (!date || (day_of_year_ > 0 && to_civil(*date).year != year))
      return record_error("the text names a day that does not exist");

    const std::int64_t hour = hour_ >= 0 ? hour_ : hour_of_half_ % 12 + (half_of_day_ == 2 ? 12 : 0);
    const Timestamp local{date->days * seconds_per_day + (hour % 24 * 60 + minute_) * 60 + second_, picos_};
    if (offset_) return Zone::fixed(*offset_).instant_of(local);
    if (abbreviation_.empty()) return zone.instant_of(local);
    // The zone's own abbreviations come first, from either side of a change of the clocks.
    for (const std::int64_t days : {0, -1, 182}) {
      const Zone::Reading reading = zone.at({local.seconds + days * seconds_per_day});
      if (reading.abbreviation == abbreviation_) return Zone::fixed(reading.offset_seconds).instant_of(local);
    }
    for (const auto& [name, hours] : known_abbreviations) {
      if (name == abbreviation_) return Zone::fixed(hours * 3600).instant_of(local);
    }
    return record_error("the text has an unknown or ambiguous zone name",
                        "give the zone to time:createDateFromStringTZ");
  }

 private:
  std::string_view take_while(bool (*belongs)(char), std::size_t most = std::string_view::npos) {
    const std::string_view window = rest_.substr(0, most);
    const std::string_view taken(window.begin(), std::ranges::find_if_not(window, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// A full name or its first three letters, in any letter case. The first is number 1.
  bool read_name(std::span<const std::string_view> names, int& number) {
    const auto folded = [](char letter) { return letter | 0x20; };
    for (std::size_t index = 0; index < names.size(); ++index) {
      for (const std::string_view form : {names[index], names[index].substr(0, 3)}) {
        if (!std::ranges::equal(rest_.substr(0, form.size()), form, {}, folded, folded)) continue;
        rest_.remove_prefix(form.size());
        number = static_cast<int>(index) + 1;
        return true;
      }
    }
    return false;
  }

  bool read_zone() {
    abbreviation_ = take_while(is_ascii_letter);
    const bool may_have_offset = abbreviation_.empty() || abbreviation_ == "GMT" || abbreviation_ == "UTC";
    for (std::size_t size = std::string_view("+00:00:00").size(); may_have_offset && size >= 3; --size) {
      offset_ = parse_iso_offset(rest_.substr(0, size));
      if (offset_) return consume_prefix(rest_, rest_.substr(0, size));
    }
    return !abbreviation_.empty();
  }

  bool read_fraction(std::string_view digits, std::size_t count) {
    if (digits.empty() || digits.find_first_not_of('0', 12) != std::string_view::npos) return false;
    digits = digits.substr(0, 12);
    picos_ = parse_number<std::int64_t>(digits).value_or(0);
    const std::size_t places = count <= 3 ? std::max<std::size_t>(digits.size(), 3) : digits.size();
    for (std::size_t place = places; place < 12; ++place) picos_ *= 10;
    return true;
  }

  bool read_number(const Part& part, std::string_view digits) {
    if (part.letter == 'S') return read_fraction(digits, part.count);
    const int number = parse_number<int>(digits).value_or(-1);
    const auto set = [number](int& field, int least, int most) {
      field = number;
      return number >= least && number <= most;
    };
    switch (part.letter) {
      case 'y': year_ = part.count <= 2 && digits.size() == 2 ? 1950 + (number + 50) % 100 : number; return number >= 0;
      case 'M': return set(civil_.month, 1, 12);
      case 'd': return set(civil_.day, 1, 31);
      case 'D': return set(day_of_year_, 1, 366);
      case 'u': return set(weekday_, 1, 7);
      case 'H': return set(hour_, 0, 23);
      case 'k': return set(hour_, 1, 24);
      case 'K': return set(hour_of_half_, 0, 11);
      case 'h': return set(hour_of_half_, 1, 12);
      case 'm': return set(minute_, 0, 59);
      default: return set(second_, 0, 59);
    }
  }

  std::string_view rest_;
  std::int64_t year_ = 1970;
  CivilDate civil_;
  int era_ = 1;
  int day_of_year_ = 0;
  int weekday_ = 0;  // Read, but as in Java the date decides.
  int hour_ = -1;
  int hour_of_half_ = 0;
  int half_of_day_ = 1;
  int minute_ = 0;
  int second_ = 0;
  std::int64_t picos_ = 0;
  std::optional<std::int32_t> offset_;
  std::string_view abbreviation_;
};

}  // namespace

Result<Timestamp> DatePattern::read(std::string_view text, const Zone& zone) const {
  DateReader reader(text);
  const auto misfit = [&](std::size_t unread) {
    return record_error(fmt::format("the text does not fit the date pattern at character {}",
                                    count_characters(text.substr(0, text.size() - unread)) + 1));
  };
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    if (std::string_view("YwWF").find(parts_[index].letter) != std::string_view::npos) {
      return record_error("the pattern letters Y, w, W and F count weeks, and cannot be read",
                          "write the year as yyyy");
    }
    const std::size_t unread = reader.rest().size();
    if (!reader.read(parts_[index], index + 1 < parts_.size() && parts_[index + 1].is_number())) return misfit(unread);
  }
  if (!reader.rest().empty()) return misfit(reader.rest().size());
  return reader.instant(zone);
}

}  // namespace penstock::expr
