#pragma once

#include <cstddef>
#include <vector>

#include "cli/exit_code.hpp"
#include "pipeline/plan.hpp"

namespace penstock::cli {

/// Text names at most `limit` keys of each table; JSON has all that were found.
ExitCode run_verify(const std::vector<PipelinePlan>& plans, std::size_t limit, bool json);

}  // namespace penstock::cli
