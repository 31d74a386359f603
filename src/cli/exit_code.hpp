#pragma once

#include <cstdint>

#include "core/result.hpp"

namespace penstock::cli {

enum class ExitCode : std::uint8_t {
  done = 0,
  failed = 1,       ///< A run failed, or a check, test or comparison did.
  bad_usage = 2,    ///< Bad configuration or arguments.
  unavailable = 3,  ///< Something that we need is out of reach or held by another process.
};

inline ExitCode exit_code_for(const Error& error) {
  switch (error.kind) {
    case Error::Kind::config: return ExitCode::bad_usage;
    case Error::Kind::busy: return ExitCode::unavailable;
    default: return ExitCode::failed;
  }
}

}  // namespace penstock::cli
