#include <algorithm>

#include "core/number.hpp"
#include "core/temporal_parsing.hpp"
#include "core/text.hpp"
#include "expr/date_pattern.hpp"
#include "pipeline/columns/spelling.hpp"

namespace penstock::columns {
namespace {

constexpr std::size_t year_digits = 4;

Error unknown_spelling(std::string_view what) {
  return record_error("the text is not a " + std::string(what) + " in a known spelling",
                      "correct it, or give the attribute a pattern, such as `pattern: dd.MM.yyyy HH:mm`");
}

std::string_view take_while(std::string_view& rest, bool (*belongs)(char)) {
  const std::string_view taken(rest.begin(), std::ranges::find_if_not(rest, belongs));
  rest.remove_prefix(taken.size());
  return taken;
}

void skip_blanks(std::string_view& rest) {
  if (!rest.empty()) rest = without_blanks(rest);
}

bool same_letters(std::string_view left, std::string_view right) {
  const auto folded = [](char letter) { return letter | 0x20; };
  return std::ranges::equal(left, right, {}, folded, folded);
}

/// Of one or two digits; else -1.
int small_number(std::string_view digits) { return digits.size() <= 2 ? parse_number<int>(digits).value_or(-1) : -1; }

/// From 1, for an English name or at least its first three letters; else 0.
int month_named(std::string_view word) {
  const auto& names = expr::DatePattern::month_names;
  const auto* name =
      std::ranges::find_if(names, [&](auto each) { return same_letters(word, each.substr(0, word.size())); });
  return word.size() < 3 || name == names.end() ? 0 : static_cast<int>(name - names.begin()) + 1;
}

/// The three parts of a date in the order of their writing: each is digits, or a word.
struct DateParts {
  std::string_view first;
  std::string_view second;
  std::string_view third;
};

DateParts take_date_parts(std::string_view& rest) {
  const auto take_part = [&] {
    return take_while(rest, !rest.empty() && is_digit(rest.front()) ? is_digit : is_ascii_letter);
  };
  const auto take_separator = [&] {
    take_while(rest, [](char byte) { return byte == '-' || byte == '/' || byte == '.' || byte == ',' || byte == ' '; });
  };
  const std::string_view first = take_part();
  if (first.size() == 8 && is_digit(first.front())) return {first.substr(0, 4), first.substr(4, 2), first.substr(6)};
  take_separator();
  const std::string_view second = take_part();
  take_separator();
  return {first, second, take_part()};
}

/// For two numbers before the year.
Result<bool> is_day_first(int first, int second, DateOrder order) {
  if (order == DateOrder::year_first) {
    return record_error("the date does not start with its year, as dateOrder says", "correct it, or the setting");
  }
  if (order != DateOrder::unsettled) {
    const bool day_first = order == DateOrder::day_first;
    if ((day_first ? second : first) <= 12) return day_first;
    return record_error("the date has no such month in the order that dateOrder gives", "correct it, or the setting");
  }
  if (first > 12 || second > 12 || first == second) return first > 12;
  return record_error("the date is ambiguous: the day or the month may come first",
                      "set dateOrder to DMY or MDY in the source's settings");
}

Result<Date> take_date(std::string_view& rest, DateOrder order) {
  const auto [first, second, third] = take_date_parts(rest);
  const bool year_leads = first.size() == year_digits && is_digit(first.front());
  const std::string_view year = year_leads ? first : third;
  std::string_view month = year_leads ? second : first;
  std::string_view day = year_leads ? third : second;
  if (!year_leads && month_named(day) != 0) std::swap(month, day);

  const int named = month_named(month);
  CivilDate civil{parse_number<int>(year).value_or(-1), named != 0 ? named : small_number(month), small_number(day)};
  if (civil.year < 0 || civil.month < 0 || civil.day < 0) return unknown_spelling("date");
  if (year.size() == 2) {
    return record_error("the date is ambiguous: its year has two digits",
                        "give the attribute a pattern, such as `pattern: dd/MM/yy`, which reads 1950 to 2049");
  }
  if (year.size() != year_digits) return unknown_spelling("date");
  if (!year_leads && named == 0 && PENSTOCK_TRY(is_day_first(civil.month, civil.day, order))) {
    std::swap(civil.month, civil.day);
  }
  const std::optional<Date> date = checked_date(civil);
  if (!date) return record_error("the text names a day that does not exist", "correct it");
  return *date;
}

/// ISO's spelling, but the hour may have one digit, and AM or PM may follow; then the minutes may be left out.
std::optional<TimeOfDay> take_time(std::string_view& rest) {
  int hour = small_number(take_while(rest, is_digit));
  const std::string_view past_hour =
      take_while(rest, [](char byte) { return is_digit(byte) || byte == ':' || byte == '.' || byte == ','; });
  skip_blanks(rest);
  const bool is_afternoon = same_letters(rest.substr(0, 2), "pm");
  if (is_afternoon || same_letters(rest.substr(0, 2), "am")) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (is_afternoon ? 12 : 0);
    rest.remove_prefix(2);
  } else if (hour < 0 || past_hour.empty()) {
    return std::nullopt;
  }
  std::array<char, 32> iso{static_cast<char>('0' + hour / 10), static_cast<char>('0' + hour % 10)};
  if (past_hour.size() > iso.size() - 2) return std::nullopt;
  return parse_iso_time({iso.data(), std::ranges::copy(past_hour.empty() ? ":00" : past_hour, &iso[2]).out});
}

}  // namespace

Result<TimeOfDay> read_time(std::string_view text) {
  const std::optional<TimeOfDay> time = take_time(text);
  if (!time || !text.empty()) return unknown_spelling("time");
  return *time;
}

Result<Value> read_date_and_time(std::string_view text, DateOrder order, Arena& arena) {
  if (const auto local = text.ends_with('Z') ? std::nullopt : parse_iso_timestamp(text)) {
    return Value::of_timestamp(*local);
  }
  if (const auto zoned = parse_iso_zoned_timestamp(text)) return Value::of_zoned_timestamp(arena.make(*zoned));

  Timestamp local{PENSTOCK_TRY(take_date(text, order)).days * seconds_per_day};
  if (text.empty()) return Value::of_timestamp(local);
  if (!consume_prefix(text, "T")) consume_prefix(text, ",");
  skip_blanks(text);
  const std::optional<TimeOfDay> time = take_time(text);
  if (!time) return unknown_spelling("date and time");
  local = {local.seconds + time->picos / picos_per_second, time->picos % picos_per_second};
  skip_blanks(text);
  if (text.empty()) return Value::of_timestamp(local);

  const std::optional<std::int32_t> offset = text == "UTC" || text == "GMT" ? 0 : parse_iso_offset(text);
  if (!offset) return unknown_spelling("date and time");
  return Value::of_zoned_timestamp(arena.make(ZonedTimestamp{{local.seconds - *offset, local.picos}, *offset}));
}

}  // namespace penstock::columns
