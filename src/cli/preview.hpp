#pragma once

#include <optional>
#include <string>

#include "cli/exit_code.hpp"

namespace penstock::cli {

/// The arguments as they were typed.
struct PreviewRequest {
  std::string path;
  std::optional<std::string> pipeline;
  std::optional<std::string> limit;
  std::optional<std::string> wait;
  bool headers = false;
  bool json = false;
};

/// `penstock preview`.
ExitCode show_preview(const PreviewRequest& request);

}  // namespace penstock::cli
