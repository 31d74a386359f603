#pragma once

#include "core/schema.hpp"
#include "formats/avro/schema.hpp"

// Avro's types as the columns of a table.
namespace penstock::avro {

/// The one column of the rows that stand for data whose schema is not a record.
inline constexpr std::string_view lone_column = "value";

/// Undeclared for null, and for a union with a choice besides null.
DeclaredType declared_type(const Node& type);
TableSchema table_of(const Node& root);

}  // namespace penstock::avro
