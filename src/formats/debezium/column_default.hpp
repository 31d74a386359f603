#pragma once

#include <string_view>

#include "formats/debezium/type_mapping.hpp"

namespace penstock::debezium {

/// What Debezium's schema gives as the default for this SQL: a literal's value, and the type's zero for a call of a
/// function. Null for anything else. The result lives in `constants`.
Value default_datum(std::string_view sql, const TypeMapping& mapping, ValuePool& constants);

}  // namespace penstock::debezium
