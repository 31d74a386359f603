#include "formats/debezium/connect_schema.hpp"

#include "core/json_writer.hpp"

namespace penstock::debezium {

ConnectSchema field(std::string_view name, ConnectSchema schema) {
  schema.field = name;
  schema.json_key = to_json(Value::of_text(name)) + ':';
  return schema;
}

ConnectSchema optional(ConnectSchema schema) {
  schema.is_optional = true;
  return schema;
}

}  // namespace penstock::debezium
