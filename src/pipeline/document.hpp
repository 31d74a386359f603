#pragma once

#include <vector>

#include "pipeline/draft.hpp"

namespace penstock {

/// Reads the pipelines of one YAML document, of any version, and configures their plugins.
std::vector<PipelineDraft> read_document(const Node& document, Diagnostics& diagnostics);

}  // namespace penstock
