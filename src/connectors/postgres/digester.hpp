#pragma once

#include <memory>
#include <string>

#include "clients/postgres/connection.hpp"
#include "plugin/verification.hpp"

namespace penstock::postgres {

/// `rows` is what follows FROM. The connection must outlive the digester.
std::unique_ptr<Digester> make_digester(Connection& connection, std::string rows, ComparedColumns columns);

}  // namespace penstock::postgres
