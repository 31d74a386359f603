#pragma once

#include <cstdint>

namespace penstock::cli {

enum class ExitCode : std::uint8_t {
  done = 0,
  failed = 1,       ///< A run failed, or a test differed.
  bad_usage = 2,    ///< Bad configuration or arguments.
  unavailable = 3,  ///< Something that we need is out of reach or held by another process.
};

}  // namespace penstock::cli
