#include "plugin/setting_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace penstock {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view symbol;
  Duration length;
};

constexpr auto units = std::to_array<Unit>(
    {{"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}, {"µs", 1us}, {"μs", 1us}, {"ns", 1ns}});

std::string_view take_while(std::string_view& text, auto belongs) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, belongs));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Result<bool> SettingType<bool>::parse(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  return config_error(quoted(text) + " is not a boolean", "write true or false");
}

Result<double> SettingType<double>::parse(std::string_view text) {
  const std::optional<double> number = parse_number<double>(text);
  if (!number || !std::isfinite(*number)) return config_error(quoted(text) + " is not a number");
  return *number;
}

std::string SettingType<double>::print(double value) { return fmt::format("{}", value); }

Result<Duration> SettingType<Duration>::parse(std::string_view text) {
  if (text == "0") return Duration::zero();
  const auto in_number = [](char byte) { return is_digit(byte) || byte == '.'; };
  std::chrono::duration<double, std::nano> total{};
  std::string_view rest = text;
  do {
    const std::optional<double> count = parse_number<double>(take_while(rest, in_number));
    const auto* unit = std::ranges::find(units, take_while(rest, std::not_fn(in_number)), &Unit::symbol);
    if (!count || unit == units.end()) {
      return config_error(quoted(text) + " is not a duration", "write a number and a unit, as in 500ms, 1.5s or 1m30s");
    }
    total += *count * unit->length;
  } while (!rest.empty());
  if (total > std::chrono::years(100)) return config_error(quoted(text) + " is over 100 years");
  return std::chrono::round<Duration>(total);
}

std::string SettingType<Duration>::print(Duration value) {
  if (value == Duration::zero()) return "0";
  const Unit& unit = *std::ranges::find_if(units, [&](const Unit& each) { return value % each.length == 0ns; });
  return fmt::format("{}{}", value / unit.length, unit.symbol);
}

}  // namespace penstock
