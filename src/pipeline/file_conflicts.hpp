#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "plugin/plugin_info.hpp"

namespace penstock {

/// Reports a source whose path or pattern takes in a file that the same pipeline writes.
void report_feedback(std::span<const FileUse> pipeline_files, Diagnostics& diagnostics);

/// What only one connector can have at a time: a regular file to write, and standard input.
class FileClaims {
 public:
  /// Reports each use that conflicts with an earlier one, and enters the others in that pipeline's name.
  void claim(const std::string& pipeline, std::span<const FileUse> uses, Diagnostics& diagnostics);
  /// The same for uses that are known to stand.
  void hold(const std::string& pipeline, std::span<const FileUse> uses);
  void release(const std::string& pipeline);

 private:
  std::map<std::string, Span> places_;  // By each name of what is claimed.
  std::map<std::string, std::vector<std::string>> names_by_pipeline_;
};

/// As in `orders.yaml:12`.
std::string describe_place(const Span& span);

}  // namespace penstock
