#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/result.hpp"

namespace penstock::javascript {

/// The decimal arithmetic and path parsing that the bridge asks for, as `host(name, ...)`. For one thread.
Result<std::string> call_service(std::string_view name, std::span<const std::string, 3> arguments);

}  // namespace penstock::javascript
