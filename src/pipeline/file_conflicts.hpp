#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "plugin/plugin_info.hpp"

namespace penstock {

/// Reports a source whose path or pattern takes in a file that the same pipeline writes.
void report_feedback(std::span<const FileUse> pipeline_files, Diagnostics& diagnostics);

/// What only one connector can have at a time: a regular file to write, and standard input.
class FileClaims {
 public:
  /// Reports a use that conflicts with an earlier one.
  void claim(const FileUse& use, Diagnostics& diagnostics);

 private:
  std::map<std::string, Span> writers_;
  std::optional<Span> input_reader_;
};

/// As in `orders.yaml:12`.
std::string describe_place(const Span& span);

}  // namespace penstock
