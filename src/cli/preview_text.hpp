#pragma once

#include <string>

#include "engine/preview.hpp"

namespace penstock::cli {

struct PreviewStyle {
  bool headers = false;  ///< Show metadata and field attributes.
  bool colour = false;
};

/// For a terminal: one of the source's records in full, and from there on only what changes.
std::string trace_text(const SourcePreview& source, std::size_t index, PreviewStyle style);

}  // namespace penstock::cli
