#pragma once

#include <string>

#include "plugin/common_settings.hpp"
#include "plugin/processor.hpp"

namespace penstock::avro {

/// The step that registers the schemas of a source's keys and rows, and names them in the metadata.
ProcessorFactory make_extraction_step(const CommonSourceSettings& settings, const std::string& source_id);

}  // namespace penstock::avro
