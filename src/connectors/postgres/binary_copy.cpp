#include "connectors/postgres/binary_copy.hpp"

#include <array>
#include <utility>

#include "connectors/postgres/wire.hpp"

#include "core/text.hpp"

namespace penstock::postgres {
namespace {

using Kind = DeclaredType::Kind;

constexpr std::int64_t micros_per_second = 1'000'000;
constexpr std::int64_t seconds_at_server_epoch = unix_micros_at_server_epoch / micros_per_second;

/// False if it is out of T's range.
template <std::signed_integral T>
bool append_as(Buffer& out, std::int64_t number) {
  append_number(out, static_cast<std::make_unsigned_t<T>>(number));
  return std::in_range<T>(number);
}

/// Far times go as text, where no number can be taken for infinity.
bool is_near(std::int64_t seconds) { return std::abs(seconds) < 200'000 * 365 * seconds_per_day; }

bool append_timestamp(Buffer& out, Timestamp time) {
  return is_near(time.seconds) &&
         append_as<std::int64_t>(
             out, (time.seconds - seconds_at_server_epoch) * micros_per_second + time.picos / micros_per_second);
}

/// Digits in groups of four from the point, behind their count, the first group's weight, the sign and the scale.
bool append_numeric(Buffer& out, std::string_view spelling) {
  constexpr std::size_t most_digits = 1000;
  const bool is_negative = consume_prefix(spelling, "-");
  const auto whole = static_cast<std::size_t>(std::ranges::find_if_not(spelling, is_digit) - spelling.begin());
  const std::string_view fraction = spelling.substr(std::min(whole + 1, spelling.size()));
  if (whole == 0 || spelling.size() > most_digits ||
      (whole < spelling.size() && (spelling[whole] != '.' || !std::ranges::all_of(fraction, is_digit))))
    return false;

  const std::size_t whole_groups = (whole + 3) / 4;
  for (const std::size_t part : {whole_groups + (fraction.size() + 3) / 4, whole_groups - 1,
                                 std::size_t{is_negative ? 0x4000U : 0U}, fraction.size()})
    append_number(out, static_cast<std::uint16_t>(part));
  unsigned group = 0;
  std::size_t digits = whole_groups * 4 - whole;
  const auto add = [&](char digit) {
    group = group * 10 + static_cast<unsigned>(digit - '0');
    if (++digits % 4 == 0) append_number(out, static_cast<std::uint16_t>(std::exchange(group, 0)));
  };
  std::ranges::for_each(spelling.substr(0, whole), add);
  std::ranges::for_each(fraction, add);
  while (digits % 4 != 0) add('0');
  return true;
}

/// Takes only the form that the server prints.
bool append_uuid(Buffer& out, std::string_view text) {
  static constexpr auto nibbles = [] {
    std::array<std::uint8_t, 256> all{};
    all.fill(0xFF);
    for (std::uint8_t nibble = 0; nibble < 16; ++nibble)
      all[static_cast<unsigned char>("0123456789abcdef"[nibble])] = nibble;
    return all;
  }();
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-') return false;
  unsigned seen = 0;
  char* to = out.room(16);
  for (const unsigned at : {0U, 2U, 4U, 6U, 9U, 11U, 14U, 16U, 19U, 21U, 24U, 26U, 28U, 30U, 32U, 34U}) {
    const unsigned high = nibbles[static_cast<unsigned char>(text[at])];
    const unsigned low = nibbles[static_cast<unsigned char>(text[at + 1])];
    seen |= high | low;
    *to++ = static_cast<char>(high << 4 | low);
  }
  out.advance_to(to);
  return seen < 16;
}

/// Requires a value that fits.
bool append_by_kind(Buffer& out, Value value, Kind kind) {
  switch (kind) {
    case Kind::boolean: return append_as<std::int8_t>(out, value.boolean() ? 1 : 0);
    case Kind::smallint: return append_as<std::int16_t>(out, value.integer());
    case Kind::integer: return append_as<std::int32_t>(out, value.integer());
    case Kind::bigint: return append_as<std::int64_t>(out, value.integer());
    case Kind::real:
      return append_as<std::int32_t>(out, std::bit_cast<std::int32_t>(static_cast<float>(value.floating())));
    case Kind::double_precision: return append_as<std::int64_t>(out, std::bit_cast<std::int64_t>(value.floating()));
    case Kind::decimal: return value.is(Type::decimal) && append_numeric(out, value.chars());
    case Kind::varbinary: out.append(value.chars()); return true;
    case Kind::date:
      return is_near(value.date().days * seconds_per_day) &&
             append_as<std::int32_t>(out, value.date().days - seconds_at_server_epoch / seconds_per_day);
    case Kind::time: return append_as<std::int64_t>(out, value.time().picos / micros_per_second);
    case Kind::timestamp: return append_timestamp(out, value.timestamp());
    case Kind::zoned_timestamp: return append_timestamp(out, value.zoned_timestamp().utc);
    default: return false;
  }
}

}  // namespace

std::optional<BinaryCopy> BinaryCopy::make(const TargetTable& table, const sql::ColumnSet& columns) {
  BinaryCopy copy;
  for (const std::size_t column : columns) {
    const ColumnType& type = table.types[column];
    const auto& [kind, precision, scale, native] = type.declared;
    const bool is_text = native.empty() ? kind == Kind::varchar || kind == Kind::character : native == "json";
    const Form form = is_text             ? Form::text
                      : native == "jsonb" ? Form::jsonb
                      : native == "uuid"  ? Form::uuid
                                          : Form::by_kind;
    if (!type.is_built_in || (form == Form::by_kind && (!native.empty() || kind == Kind::interval)))
      return std::nullopt;
    copy.columns_.push_back({&type, form});
  }
  return copy;
}

bool BinaryCopy::append(const sql::Row& row, ValueWriter& texts, Buffer& out) const {
  const std::size_t row_start = out.size();
  append_number(out, static_cast<std::uint16_t>(columns_.size()));
  for (std::size_t place = 0; place < columns_.size(); ++place) {
    const std::size_t start = start_field(out);
    if (row[place].is(Type::null)) continue;
    if (!append_value(row[place], columns_[place], *row.values, texts, out)) {
      out.truncate(row_start);
      return false;
    }
    end_field(out, start);
  }
  return true;
}

bool BinaryCopy::append_value(Value value, const Column& column, const ValuePool& owner, ValueWriter& texts,
                              Buffer& out) {
  switch (column.form) {
    case Form::by_kind:
      return fits(value, column.type->declared) && append_by_kind(out, value, column.type->declared.kind);
    case Form::uuid: return value.is(Type::text) && append_uuid(out, value.chars());
    case Form::jsonb: out.append('\1'); [[fallthrough]];  // The version of its format.
    default: return texts.write(value, *column.type, owner, out).ok();
  }
}

}  // namespace penstock::postgres
