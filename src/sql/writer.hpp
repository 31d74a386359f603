#pragma once

#include <memory>

#include "plugin/destination.hpp"
#include "sql/database.hpp"
#include "sql/settings.hpp"

namespace penstock::sql {

/// A transactional destination for what `make_change_encoder` writes.
std::unique_ptr<Destination> make_writer(std::unique_ptr<Database> database, const WriteSettings& settings,
                                         const Context& context);

}  // namespace penstock::sql
