#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/number.hpp"
#include "core/record.hpp"
#include "core/text.hpp"

// What the reader and the writer of StreamSets records must agree on.
namespace penstock::sdc {

using Kind = DeclaredType::Kind;

inline constexpr std::string_view json_magic = "\xA1";
inline constexpr std::string_view kryo_magic = "\xA2";

struct FieldType {
  std::string_view name;
  Kind kind;
  Type holds;
  bool is_plainest;  ///< A value of this type needs no annotation to say so.
};

inline constexpr auto field_types = std::to_array<FieldType>({
    {"STRING", Kind::varchar, Type::text, true},
    {"LONG", Kind::bigint, Type::integer, true},
    {"INTEGER", Kind::integer, Type::integer, false},
    {"DECIMAL", Kind::decimal, Type::decimal, true},
    {"LIST_MAP", Kind::row, Type::map, true},
    {"MAP", Kind::map, Type::map, false},
    {"LIST", Kind::list, Type::list, true},
    {"DOUBLE", Kind::double_precision, Type::floating, true},
    {"BOOLEAN", Kind::boolean, Type::boolean, true},
    {"DATETIME", Kind::timestamp, Type::timestamp, true},
    {"DATE", Kind::date, Type::date, true},
    {"TIME", Kind::time, Type::time, true},
    {"ZONED_DATETIME", Kind::zoned_timestamp, Type::zoned_timestamp, true},
    {"FLOAT", Kind::real, Type::floating, false},
    {"SHORT", Kind::smallint, Type::integer, false},
    {"BYTE", Kind::tinyint, Type::integer, false},
    {"BYTE_ARRAY", Kind::varbinary, Type::bytes, true},
    {"CHAR", Kind::character, Type::text, false},
});

inline bool fits(std::int64_t number, Kind kind) {
  return kind == Kind::tinyint    ? std::in_range<std::int8_t>(number)
         : kind == Kind::smallint ? std::in_range<std::int16_t>(number)
         : kind == Kind::integer  ? std::in_range<std::int32_t>(number)
                                  : kind == Kind::bigint;
}

inline constexpr std::int64_t millis_per_day = seconds_per_day * 1000;
inline constexpr std::int64_t picos_per_milli = picos_per_second / 1000;

/// What a `nanoSeconds` attribute adds to a time; 0 unless it is spelled as Data Collector spells it.
inline std::int64_t picos_in(std::string_view nano_seconds) {
  if (nano_seconds.size() > 6 || nano_seconds.empty() || nano_seconds.front() < '1') return 0;
  return parse_number<std::int64_t>(nano_seconds).value_or(0) * picos_per_nano;
}

/// Field attributes that carry what StreamSets has no type for. The reader consumes them.
namespace extension {
inline constexpr std::string_view prefix = "penstock.";
/// The declared type, where the field's own type does not say it.
inline constexpr std::string_view declared = "penstock.type";
/// The type of the value, where the field's type is only a stand-in.
inline constexpr std::string_view holds = "penstock.holds";
/// A decimal as it was written, where Java prints it otherwise.
inline constexpr std::string_view spelling = "penstock.spelling";
/// The part of a time below the millisecond, where the field does not hold all of it.
inline constexpr std::string_view picos = "penstock.picoSeconds";

/// One of the above with `prefix` once or more. A user's attribute of such a name travels with one more.
inline bool is_reserved(std::string_view name) {
  for (; name.starts_with(prefix); name.remove_prefix(prefix.size())) {
    if (name == declared || name == holds || name == spelling || name == picos) return true;
  }
  return false;
}
}  // namespace extension

/// The metadata keys of the header's fixed members, in the order in which they are written.
namespace header {
inline constexpr std::string_view prefix = "sdc.header.";
inline constexpr auto keys = std::to_array<std::string_view>(
    {"sdc.header.stageCreator", "sdc.header.sourceId", "sdc.header.stagesPath", "sdc.header.trackingId",
     "sdc.header.previousTrackingId", "sdc.header.raw", "sdc.header.rawMimeType", "sdc.header.errorDataCollectorId",
     "sdc.header.errorPipelineName", "sdc.header.errorStage", "sdc.header.errorStageLabel", "sdc.header.errorCode",
     "sdc.header.errorMessage", "sdc.header.errorTimestamp", "sdc.header.errorStackTrace", "sdc.header.errorJobId",
     "sdc.header.errorJobName"});

consteval std::size_t index_of(std::string_view member) {
  std::size_t index = 0;
  while (keys.at(index).substr(prefix.size()) != member) ++index;
  return index;
}
}  // namespace header

inline constexpr std::string_view operation_key = "sdc.operation.type";
/// `true` on an insert that is a row of a snapshot.
inline constexpr std::string_view snapshot_key = "penstock.snapshot";

/// Upsert, replace and merge count as updates.
inline Operation operation_for(std::string_view code) {
  switch (parse_number<int>(trim(code)).value_or(1)) {
    case 2: return Operation::remove;
    case 3:
    case 4:
    case 7:
    case 8: return Operation::update;
    default: return Operation::create;
  }
}

}  // namespace penstock::sdc
