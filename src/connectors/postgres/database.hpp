#pragma once

#include <memory>

#include "connectors/postgres/destination_settings.hpp"
#include "sql/database.hpp"

namespace penstock::postgres {

std::unique_ptr<sql::Database> make_database(const DestinationSettings& settings, const Context& context);

}  // namespace penstock::postgres
