#include "formats/debezium/part_writer.hpp"

#include "formats/debezium/avro_converter.hpp"
#include "formats/debezium/json_converter.hpp"

namespace penstock::debezium {

Result<PartWriter> PartWriter::make(ConnectSchema schema, const Options& options) {
  PartWriter writer;
  if (options.is_avro()) {
    writer.avro_schema_ = PENSTOCK_TRY(avro_schema(schema));
  } else if (options.schemas) {
    writer.json_head_ = R"({"schema":)" + json_schema(schema) + R"(,"payload":)";
  }
  writer.schema_ = std::move(schema);
  return writer;
}

void PartWriter::append(Buffer& out, Value datum) const {
  if (avro_schema_ != nullptr) {
    start_frame(out);
    append_avro(out, schema_, datum);
    return;
  }
  out.append(json_head_);
  append_json(out, schema_, datum);
  if (!json_head_.empty()) out.append('}');
}

Message::Part PartWriter::part(Value datum, ValuePool& values) const {
  if (datum.is(Type::null)) return {};
  Buffer& written = values.scratch();
  append(written, datum);
  return Message::part(written, values, avro_schema_);
}

}  // namespace penstock::debezium
