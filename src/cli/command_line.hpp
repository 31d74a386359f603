#pragma once

#include <span>

#include "cli/exit_code.hpp"

namespace penstock::cli {

/// Parses the program's arguments, the first of which is its name, and runs the command that they choose.
ExitCode run_command_line(std::span<char*> words);

}  // namespace penstock::cli
