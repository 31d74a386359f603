#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/diagnostic.hpp"

namespace penstock::cli {

/// Writes the problems to standard error, in place and in order.
void print_diagnostics(const Diagnostics& diagnostics);

/// The problems as a JSON array.
std::string diagnostics_json(const Diagnostics& diagnostics);

/// Any bytes as a JSON string.
std::string json_string(std::string_view text);
/// `items` are JSON already.
std::string json_array(std::span<const std::string> items);

}  // namespace penstock::cli
