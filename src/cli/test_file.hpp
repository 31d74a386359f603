#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/test_case.hpp"

namespace penstock::cli {

struct TestFile {
  PipelinePlan plan;
  std::vector<TestCase> cases;
};

/// Reads a test file and its pipeline. Gives nothing after reporting their problems.
std::optional<TestFile> load_test_file(const std::string& path, Diagnostics& diagnostics);

}  // namespace penstock::cli
