#pragma once

#include <chrono>
#include <span>
#include <string>

#include "engine/pipeline_run.hpp"

namespace penstock::cli {

using Seconds = std::chrono::duration<double>;

/// One line for a terminal: count, rate and, where the sources know their size, share done and time left.
class ProgressLine {
 public:
  std::string update(std::span<const PipelineStatus> pipelines, Seconds elapsed);

 private:
  std::uint64_t last_count_ = 0;
  Seconds last_elapsed_{};
  double rate_ = 0;
};

/// A line for each pipeline.
std::string summary_text(std::span<const PipelineStatus> pipelines, Seconds elapsed);
std::string summary_json(std::span<const PipelineStatus> pipelines, Seconds elapsed);

}  // namespace penstock::cli
