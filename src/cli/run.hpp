#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/exit_code.hpp"
#include "engine/run_options.hpp"
#include "pipeline/plan.hpp"
#include "registry/registry.hpp"

namespace penstock::cli {

struct RunRequest {
  RunOptions options;
  /// Nothing keeps the state in memory only.
  std::optional<std::string> state_folder;
  /// Stop the other pipelines as soon as one fails.
  bool exit_on_degraded = false;
  /// Print the closing summary as JSON.
  bool json = false;
  /// Null for the built-in one.
  std::shared_ptr<registry::Registry> registry;
};

/// Runs the pipelines that are not stopped, until all have ended or a signal has drained them.
/// Must be called before any other thread starts.
ExitCode run_pipelines(const std::vector<PipelinePlan>& plans, const RunRequest& request);

}  // namespace penstock::cli
