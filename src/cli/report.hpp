#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/exit_code.hpp"
#include "core/diagnostic.hpp"

namespace penstock::cli {

/// Writes the problems to standard error, in place and in order.
void print_diagnostics(const Diagnostics& diagnostics);

/// The same for a problem that has no place in a file.
void print_error(const Error& error);

/// Prints the error, and gives the exit code for its kind.
ExitCode report_failure(const Error& error);

/// The problems as a JSON array.
std::string diagnostics_json(const Diagnostics& diagnostics);

/// Any bytes as a JSON string.
std::string json_string(std::string_view text);

template <class Item, class ToJson>
std::string json_array(const std::vector<Item>& items, ToJson to_json) {
  std::string text;
  for (const Item& item : items) text += (text.empty() ? "" : ",") + to_json(item);
  return "[" + text + "]";
}

}  // namespace penstock::cli
