#pragma once

#include <string>

#include "core/buffer.hpp"
#include "formats/debezium/connect_schema.hpp"

// What Kafka Connect's JsonConverter writes.
namespace penstock::debezium {

/// The `schema` member of a message.
std::string json_schema(const ConnectSchema& schema);
/// The schema's parameters as an object.
std::string json_parameters(const ConnectSchema& schema);

void append_json(Buffer& out, const ConnectSchema& schema, Value datum);

}  // namespace penstock::debezium
