#pragma once

#include <string>
#include <vector>

#include "cli/exit_code.hpp"
#include "pipeline/plan.hpp"

namespace penstock::cli {

/// The state folder need not exist, and is only read.
ExitCode run_doctor(const std::vector<PipelinePlan>& plans, const std::string& state_folder, bool json);

}  // namespace penstock::cli
