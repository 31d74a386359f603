#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/temporal.hpp"

// Reads what `append_iso` writes, and the usual variants of ISO 8601. Each function takes the whole text or gives
// nothing: for a day that does not exist, say, or a digit other than zero below the picosecond.
namespace penstock {

/// The furthest year, either way, that a Timestamp holds.
inline constexpr std::int64_t max_year = 999'999'999;

/// Nothing if there is no such day.
std::optional<Date> checked_date(CivilDate civil);

std::optional<Date> parse_iso_date(std::string_view text);
/// Seconds may be left out, and a comma may start the fraction.
std::optional<TimeOfDay> parse_iso_time(std::string_view text);
/// A date alone, or with a time after `T` or a space. An offset is refused.
std::optional<Timestamp> parse_iso_timestamp(std::string_view text);
/// Needs an offset. A name in brackets may follow, as Java writes it; `zone` then views `text`, and is not looked up.
std::optional<ZonedTimestamp> parse_iso_zoned_timestamp(std::string_view text);
/// `Z`, `+05`, `+0530`, `+05:30` or `+05:30:15`, in seconds.
std::optional<std::int32_t> parse_iso_offset(std::string_view text);
/// As in `P1Y2M3W4DT5H6M7.5S`. The whole and each part may have a sign.
std::optional<Interval> parse_iso_interval(std::string_view text);

}  // namespace penstock
