#pragma once

#include "core/buffer.hpp"
#include "core/result.hpp"
#include "formats/debezium/connect_schema.hpp"
#include "plugin/message.hpp"

// What Confluent's AvroConverter writes.
namespace penstock::debezium {

/// Requires a struct. Characters that Avro's names cannot hold become `_`; fails if two fields then have one name.
Result<const WireSchema*> avro_schema(const ConnectSchema& schema);

void append_avro(Buffer& out, const ConnectSchema& schema, Value datum);

}  // namespace penstock::debezium
