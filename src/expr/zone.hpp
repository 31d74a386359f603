#pragma once

#include <cctz/time_zone.h>

#include <cstdint>
#include <string_view>

#include "core/result.hpp"
#include "core/temporal.hpp"

namespace penstock::expr {

/// The rules of a time zone. Cheap to copy; UTC by default.
class Zone {
 public:
  /// How the zone's clocks stand at one instant.
  struct Reading {
    std::int32_t offset_seconds = 0;
    bool is_daylight_saving = false;
    std::string_view abbreviation;  ///< As in `PDT`, or `+03` where there is none. Lives as long as the process.
  };

  /// An IANA name, one of Java's short ids such as `PST`, or an offset such as `GMT-0800` or `+05:30`. Empty is UTC.
  static Result<Zone> parse(std::string_view id);
  static Zone fixed(std::int32_t offset_seconds);

  /// The IANA name, or empty for a bare offset. Lives as long as the process.
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] Reading at(Timestamp utc) const;
  /// The instant at which the clocks show `local`. As in Java's Calendar, a skipped time moves forward, and a repeated
  /// one is the later.
  [[nodiscard]] Timestamp instant_of(Timestamp local) const;

 private:
  cctz::time_zone rules_;
  std::int32_t fixed_offset_ = 0;
  std::string_view name_ = "UTC";
};

}  // namespace penstock::expr
