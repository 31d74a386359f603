#pragma once

#include <cstddef>

namespace penstock {

/// Input past a limit is refused, with the name of the setting that raises it.
struct Limits {
  std::size_t record_bytes = std::size_t{64} << 20;        ///< `limits.record-bytes`
  std::size_t nesting = 512;                               ///< `limits.nesting`
  std::size_t decimal_digits = 200'000;                    ///< `limits.decimal-digits`
  std::size_t pipeline_file_bytes = std::size_t{8} << 20;  ///< `limits.pipeline-file-bytes`

  /// Sizes are held in 32 bits, and a dead letter must fit a SQLite row after base64.
  static constexpr std::size_t max_record_bytes = std::size_t{256} << 20;
  /// Values are walked recursively; this many levels fit a thread's stack with room to spare.
  static constexpr std::size_t max_nesting = 4096;
};

/// The limits of this process. Change them only before any other thread starts.
inline Limits& limits() {
  static Limits process_limits;
  return process_limits;
}

}  // namespace penstock
