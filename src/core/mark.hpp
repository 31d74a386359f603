#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>

namespace penstock {

/// Orders the records of one partition within one epoch, first part first.
struct Offset {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
  auto operator<=>(const Offset&) const = default;
};

/// How far one partition of one source has come, always at the end of a source record.
struct Mark {
  std::string source;
  std::string partition;
  /// Grows whenever offsets start again, so that new data is never taken for a repeat.
  std::uint64_t epoch = 0;
  Offset offset;
  /// Whatever else the source needs in order to go on from here. Opaque to all others.
  std::string note;
  /// The partition is gone for good, and its marks can be forgotten.
  bool retired = false;

  using Key = std::pair<std::string, std::string>;
  [[nodiscard]] Key key() const { return {source, partition}; }
  [[nodiscard]] bool is_past(const Mark& other) const {
    return std::tie(epoch, offset) > std::tie(other.epoch, other.offset);
  }
};

using Marks = std::map<Mark::Key, Mark>;

/// An epoch above `previous` and above every other that this process made. Taken from the clock, so that it is
/// also above those of earlier runs.
std::uint64_t next_epoch(std::uint64_t previous = 0);

}  // namespace penstock
