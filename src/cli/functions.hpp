#pragma once

#include <optional>
#include <string>

#include "cli/exit_code.hpp"
#include "cli/plugins.hpp"

namespace penstock::cli {

/// Describes the functions called `name`, or with that prefix; without one, lists them all.
ExitCode show_functions(const std::optional<std::string>& name, PluginView view);

}  // namespace penstock::cli
