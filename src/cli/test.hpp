#pragma once

#include <string>

#include "cli/exit_code.hpp"

namespace penstock::cli {

/// Runs one test file, or every `*.test.yaml` under a folder. If any file is bad, no case runs.
ExitCode run_tests(const std::string& path, bool json);

}  // namespace penstock::cli
