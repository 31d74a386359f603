#include "expr/go_template/print.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/number.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"
#include "expr/go_template/data.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr::go {
namespace {

Status print_item(Buffer& out, Value item, std::string_view name, Scope& scope) {
  if (PENSTOCK_TRY(known(item, name, scope)).is(Type::null)) {
    out.append("<nil>");
    return {};
  }
  return print(out, item, scope);
}

Status print_list(Buffer& out, Value list, Scope& scope) {
  out.append('[');
  for (const Value& item : list.items()) {
    if (&item != list.items().data()) out.append(' ');
    PENSTOCK_TRY(print_item(out, item, "in the list", scope));
  }
  out.append(']');
  return check_text_size(out.size());
}

Status print_map(Buffer& out, Value map, Scope& scope) {
  const bool has_keys = !is_struct(map);
  out.append(has_keys ? "map[" : "{");
  std::string_view separator;
  for (const std::uint32_t place : sorted_places(map, scope.values.arena())) {
    const std::string_view name = map.shape().names[place];
    out.append(std::exchange(separator, " "));
    if (has_keys) {
      out.append(name);
      out.append(':');
    }
    PENSTOCK_TRY(print_item(out, map.items()[place], name, scope));
  }
  out.append(has_keys ? ']' : '}');
  return check_text_size(out.size());
}

/// Takes `.000` or `.999` from the start of `layout`, with any number of digits or a comma.
bool print_fraction(Buffer& out, std::string_view& layout, std::int64_t picos) {
  if (layout.size() < 2 || (layout[0] != '.' && layout[0] != ',') || (layout[1] != '0' && layout[1] != '9'))
    return false;
  const std::size_t size = std::min(layout.find_first_not_of(layout[1], 1), layout.size());
  if (size < layout.size() && is_digit(layout[size])) return false;
  std::string fraction = fmt::format("{}{:012}", layout[0], picos).substr(0, size);
  if (layout[1] == '9') fraction.erase(fraction.find_last_not_of('0') + 1);
  if (fraction.size() > 1) out.append(fraction);
  layout.remove_prefix(size);
  return true;
}

}  // namespace

Error no_value(std::string_view what) {
  return record_error(fmt::format("{} is missing or null", what),
                      "add a fallback, as in `| default \"\"`, or test it with `if`");
}

Status print(Buffer& out, Value value, Scope& scope) {
  switch (value.type()) {
    case Type::null: return no_value("an argument");
    case Type::text:
    case Type::bytes:
    case Type::decimal: out.append(value.chars()); break;
    case Type::floating:
      if (!std::isfinite(value.floating())) {
        out.append(std::isnan(value.floating()) ? "NaN" : value.floating() < 0 ? "-Inf" : "+Inf");
      } else {
        append_float(out, value.floating());
      }
      break;
    case Type::date: append_iso(out, value.date()); break;
    case Type::timestamp: print_time(out, "2006-01-02 15:04:05.999999999999 -0700 MST", value.timestamp()); break;
    case Type::list: return print_list(out, value, scope);
    case Type::map: return print_map(out, value, scope);
    default: return append_text(out, value, scope.values);
  }
  return {};
}

Result<std::string_view> printed(Value value, Scope& scope) {
  if (value.is_text_or_bytes()) return value.chars();
  Buffer& out = scope.values.scratch();
  PENSTOCK_TRY(print(out, value, scope));
  return scope.values.arena().copy(out.view());
}

void print_time(Buffer& out, std::string_view layout, Timestamp time) {
  static constexpr std::array<std::string_view, 12> months{"January",   "February", "March",    "April",
                                                           "May",       "June",     "July",     "August",
                                                           "September", "October",  "November", "December"};
  static constexpr std::array<std::string_view, 7> weekdays{"Thursday", "Friday",  "Saturday", "Sunday",
                                                            "Monday",   "Tuesday", "Wednesday"};
  const Date date = date_of(time);
  const CivilDate civil = to_civil(date);
  const std::string_view month = months[static_cast<std::size_t>(civil.month - 1)];
  const std::string_view weekday = weekdays[static_cast<std::size_t>((date.days % 7 + 7) % 7)];
  const std::int64_t day_of_year = date.days - from_civil({civil.year}).days + 1;
  const std::int64_t seconds = time_of(time).picos / picos_per_second;
  const std::int64_t hour = seconds / 3600;
  const std::int64_t clock_hour = (hour + 11) % 12 + 1;

  const auto word = [&](std::string_view element, std::string_view text) {
    return consume_prefix(layout, element) && (out.append(text), true);
  };
  // `Jan` and `Mon` count only where they do not start a longer word.
  const auto abbreviation = [&](std::string_view element, std::string_view name) {
    return (layout.size() <= 3 || layout[3] < 'a' || layout[3] > 'z') && word(element, name.substr(0, 3));
  };
  const auto number = [&](std::string_view element, std::int64_t value) {
    const std::size_t width = element.size();
    return layout.starts_with(element) &&
           word(element, element[0] == '_' ? fmt::format("{:{}}", value, width) : fmt::format("{:0{}}", value, width));
  };
  const auto offset = [&](std::string_view element, std::string_view zero) {
    return layout.substr(1).starts_with(element) && (word("Z", "Z") || (word("-", "+") && (out.append(zero), true))) &&
           consume_prefix(layout, element);
  };
  while (!layout.empty()) {
    const bool is_element = word("January", month) || abbreviation("Jan", month) || word("Monday", weekday) ||
                            abbreviation("Mon", weekday) || word("MST", "UTC") || word("PM", hour < 12 ? "AM" : "PM") ||
                            word("pm", hour < 12 ? "am" : "pm") || number("2006", civil.year) ||
                            number("002", day_of_year) || number("__2", day_of_year) ||
                            (!layout.starts_with("_2006") && number("_2", civil.day)) || number("01", civil.month) ||
                            number("02", civil.day) || number("03", clock_hour) || number("04", seconds / 60 % 60) ||
                            number("05", seconds % 60) || number("06", civil.year % 100) || number("15", hour) ||
                            number("1", civil.month) || number("2", civil.day) || number("3", clock_hour) ||
                            number("4", seconds / 60 % 60) || number("5", seconds % 60) ||
                            offset("07:00:00", "00:00:00") || offset("070000", "000000") || offset("07:00", "00:00") ||
                            offset("0700", "0000") || offset("07", "00") || print_fraction(out, layout, time.picos);
    if (!is_element) word(layout.substr(0, 1), layout.substr(0, 1));
  }
}

std::string_view go_type_name(Value value, const Record& record) {
  switch (value.type()) {
    case Type::null: return "<nil>";
    case Type::boolean: return "bool";
    case Type::integer: return "int";
    case Type::unsigned_integer: return "uint64";
    case Type::floating:
    case Type::decimal: return "float64";
    case Type::text: return operation_in(value) ? "opencdc.Operation" : "string";
    case Type::bytes:
      return identical(value, record.key) || identical(value, record.before) || identical(value, record.after)
                 ? "opencdc.RawData"
                 : "[]uint8";
    case Type::list: return "[]interface {}";
    case Type::map:
      if (is_struct(value)) return value.find("Key").is(Type::missing) ? "opencdc.Change" : "opencdc.Record";
      if (is_metadata(value, record)) return "opencdc.Metadata";
      return is_structured_data(value, record) ? "opencdc.StructuredData" : "map[string]interface {}";
    case Type::time:
    case Type::interval: return "time.Duration";
    default: return "time.Time";
  }
}

}  // namespace penstock::expr::go
