#pragma once

#include <memory>

#include "connectors/postgres/source_settings.hpp"

namespace penstock::postgres {

/// Gives the snapshots that are due, and then the stream of changes.
std::unique_ptr<Source> make_capture_source(const SourceSettings& settings, const Context& context);

}  // namespace penstock::postgres
