#pragma once

#include <memory>

#include "connectors/postgres/source_settings.hpp"

namespace penstock::postgres {

/// Gives some rows of each table, with no slot or publication.
std::unique_ptr<Source> make_sample_source(const SourceSettings& settings, const Context& context);

}  // namespace penstock::postgres
