#pragma once

#include <optional>
#include <string_view>

namespace penstock::opencdc {

/// Parts a database's own name for a type from the declared type, in a description.
inline constexpr char native_separator = '/';

/// A lasting copy of the name, if it is one that may travel with a record. Such a name ends up in a destination's DDL,
/// so only those of a fixed list do.
std::optional<std::string_view> portable_native_name(std::string_view name);

}  // namespace penstock::opencdc
