#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/json_writer.hpp"
#include "core/value_pool.hpp"

namespace penstock::csv {

/// Writes values as cells, in quotes only where they need them.
class CellWriter {
 public:
  /// Text that holds any of `separators` is quoted.
  CellWriter(std::string_view separators, bool guards_formulas);

  void write_text(std::string_view text, Buffer& out) const {
    char* to = out.room(text.size());
    unsigned special = text.empty() ? anywhere : kinds_[static_cast<unsigned char>(text.front())] & at_start;
    unsigned seen = 0;
    for (const char byte : text) {
      seen |= kinds_[static_cast<unsigned char>(byte)];
      *to++ = byte;
    }
    special |= seen & anywhere;
    special == 0 ? out.advance_to(to) : write_special(text, out);
  }

  /// Fails on an unknown value, and on a list or map that JSON cannot hold.
  Status write(Value value, JsonWriter& json, ValuePool& values, Buffer& out) const;

 private:
  // Where in a text a byte calls for a closer look.
  static constexpr std::uint8_t anywhere = 1;
  static constexpr std::uint8_t at_start = 2;

  void write_special(std::string_view text, Buffer& out) const;

  std::array<std::uint8_t, 256> kinds_{};
  bool guards_formulas_;
};

}  // namespace penstock::csv
