#pragma once

#include "pipeline/columns/row_plan.hpp"
#include "plugin/common_settings.hpp"
#include "plugin/processor.hpp"

namespace penstock::columns {

/// The step that gives a source's decoded records their declared columns, key and table schema.
ProcessorFactory make_typing_step(Declaration declaration, const CommonSourceSettings& settings);

}  // namespace penstock::columns
