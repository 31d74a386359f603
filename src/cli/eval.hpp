#pragma once

#include <optional>
#include <string>

#include "cli/exit_code.hpp"

namespace penstock::cli {

struct EvalRequest {
  std::string text;
  std::optional<std::string> record_path;
  std::string record_format = "sdc";
  bool is_template = false;
  bool json = false;
};

/// `penstock eval`.
ExitCode evaluate(const EvalRequest& request);

}  // namespace penstock::cli
