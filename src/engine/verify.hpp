#pragma once

#include <string>
#include <vector>

#include "engine/narrowing.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

struct TableVerdict {
  std::string destination;  ///< The full id.
  std::string table;
  /// The source's rows were read and taken through the steps, and not just summed up in its server.
  bool was_recomputed = false;
  RowDifferences rows;
  std::vector<std::string> problems;
  std::vector<Comparison::Unchecked> unchecked;

  [[nodiscard]] bool matches() const { return problems.empty() && rows.found.empty() && !rows.has_more; }
};

struct Verification {
  std::vector<TableVerdict> tables;
  std::vector<std::string> failures;  ///< Source rows that a step refuses, and that so are in no destination.
  std::vector<std::string> notes;     ///< What was left out, and why.
};

/// Compares what each destination holds with what the pipeline would make of its sources' tables now.
Result<Verification> verify_pipeline(const PipelinePlan& plan);

}  // namespace penstock
