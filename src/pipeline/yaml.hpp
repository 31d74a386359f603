#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "plugin/settings.hpp"

namespace penstock {

/// Gives null after reporting a file that cannot be read or is over `limits.pipeline-file-bytes`.
std::shared_ptr<const SourceFile> read_source_file(const std::string& path, Diagnostics& diagnostics);

/// The documents of a file that are not empty, up to the first syntax error. Aliases and `<<` merges are resolved,
/// and the secrets in the file registered. Environment variables are not expanded.
std::vector<Node> parse_yaml(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics);

}  // namespace penstock
