#pragma once

#include <string_view>

namespace penstock::javascript {

inline constexpr std::string_view worker_argument = "--script-worker";

/// A script runs in a second process of the same program, so every `main` calls this first. It returns unless this
/// process is such a worker.
void serve_if_worker(int argc, char** argv);

}  // namespace penstock::javascript
