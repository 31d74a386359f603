#pragma once

#include <string>

#include "engine/preview.hpp"

namespace penstock::cli {

struct PreviewStyle {
  bool headers = false;  ///< Show metadata and field attributes.
  bool colour = false;
};

/// For a terminal: each record in full at its source, and from there on only what changes.
std::string preview_text(const SourcePreview& source, PreviewStyle style);

}  // namespace penstock::cli
