#pragma once

#include <string>

#include "cli/exit_code.hpp"

namespace penstock::cli {

/// Reports every problem in a pipeline file or folder: for a terminal, or as JSON on standard output.
ExitCode validate_pipelines(const std::string& path, bool json);

}  // namespace penstock::cli
