#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/arena.hpp"
#include "core/result.hpp"
#include "core/value.hpp"

// Numbers, dates and truth values as people write them. Each text is judged alone, and one that can be read in two
// ways is an error. Errors never show the text. All but `without_blanks` take text that is trimmed and not empty.
namespace penstock::columns {

enum class DateOrder : std::uint8_t { unsettled, day_first, month_first, year_first };

/// What the user has said about a source's spellings.
struct Conventions {
  char decimal_separator = 0;  ///< A point, a comma, or 0 if unsettled.
  DateOrder date_order = DateOrder::unsettled;
};

/// Trims no-break spaces too.
std::string_view without_blanks(std::string_view text);

/// A decimal's spelling, which may view `text`.
Result<std::string_view> read_number(std::string_view text, char decimal_separator, Arena& arena);
Result<bool> read_boolean(std::string_view text);

Result<TimeOfDay> read_time(std::string_view text);
/// A date with perhaps a time and an offset: a timestamp, or a zoned one.
Result<Value> read_date_and_time(std::string_view text, DateOrder order, Arena& arena);

}  // namespace penstock::columns
