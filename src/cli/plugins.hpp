#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/exit_code.hpp"

namespace penstock::cli {

enum class PluginView : std::uint8_t { text, json, markdown };

/// Describes every plugin and format called `name`, or without one lists them all.
ExitCode show_plugins(const std::optional<std::string>& name, PluginView view);

}  // namespace penstock::cli
