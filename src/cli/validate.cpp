#include "cli/validate.hpp"

#include <fmt/core.h>

#include "cli/report.hpp"
#include "core/text.hpp"
#include "pipeline/load.hpp"

namespace penstock::cli {

ExitCode validate_pipelines(const std::string& path, bool json) {
  Diagnostics diagnostics;
  const std::vector<PipelinePlan> plans = load_pipelines(path, diagnostics);
  const bool valid = diagnostics.error_count() == 0;
  if (json) {
    std::vector<std::string> ids;
    ids.reserve(plans.size());
    for (const PipelinePlan& plan : plans) ids.push_back(json_string(plan.id));
    fmt::print("{{\"valid\":{},\"pipelines\":{},\"diagnostics\":{}}}\n", valid, json_array(ids),
               diagnostics_json(diagnostics));
  } else {
    print_diagnostics(diagnostics);
    fmt::print(
        stderr, "{}: {}\n", printable(path),
        valid ? describe_count(plans.size(), "valid pipeline") : describe_count(diagnostics.error_count(), "error"));
  }
  return valid ? ExitCode::done : ExitCode::bad_usage;
}

}  // namespace penstock::cli
