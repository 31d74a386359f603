#pragma once

#include <string>
#include <vector>

#include "cli/exit_code.hpp"

namespace penstock::cli {

/// The first is the default.
std::vector<std::string> template_names();

/// Writes a template's pipeline and sample input into `folder`. Writes nothing if one of those files exists.
ExitCode init_folder(const std::string& folder, const std::string& template_name);

}  // namespace penstock::cli
