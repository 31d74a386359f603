#include "formats/avro/framed.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "formats/avro/columns.hpp"
#include "formats/avro/schema_printer.hpp"
#include "plugin/message.hpp"

namespace penstock::avro {

Result<SchemaRef> schema_of(const registry::Entry& entry) {
  const auto parse = [&](const std::string& text) -> Result<SchemaRef> {
    Result<SchemaRef> schema = Schema::parse(text);
    if (schema.ok()) return schema;
    return record_error(fmt::format("schema {} of the registry: {}", entry.id, schema.error().message));
  };
  if (entry.references.empty()) return parse(entry.text);
  // As fields of one record, each can use the names that those before it define.
  std::string fields;
  for (const std::string& text : entry.references)
    fields += fmt::format(R"({{"name":"f{}","type":{}}},)", fields.size(), text);
  const SchemaRef all = PENSTOCK_TRY(
      parse(fmt::format(R"({{"type":"record","name":"PenstockReferences","fields":[{}{{"name":"root","type":{}}}]}})",
                        fields, entry.text)));
  Buffer whole;
  SchemaPrinter(whole).print(*all->root().members.back().type, "");
  return parse(std::string(whole.view()));
}

bool is_framed(std::string_view bytes) { return bytes.size() >= frame_bytes && bytes.front() == 0; }

Result<FramedReader::Known*> FramedReader::look_up(std::int32_t id) {
  if (const auto known = known_.find(id); known != known_.end()) return &known->second;
  const SchemaRef written = PENSTOCK_TRY(schema_of(PENSTOCK_TRY(registry::shared()->by_id(id))));
  const auto resolution = Resolution::make(written, wanted_ ? wanted_ : written);
  if (!resolution.ok())
    return record_error(fmt::format("schema {} does not resolve to the one given: {}", id, resolution.error().message),
                        "correct avro.schema");
  auto table = std::make_shared<const TableSchema>(table_of((*resolution)->reader().root()));
  return &known_.emplace(id, Known{*resolution, DatumReader(*resolution), std::move(table)}).first->second;
}

Result<FramedReader::Datum> FramedReader::read(std::string_view bytes, ValuePool& values) {
  if (!is_framed(bytes))
    return record_error("the data does not start with a zero byte and a schema's id",
                        "check that it is Avro from a schema registry");
  Known& known = *PENSTOCK_TRY(look_up(frame_id(bytes)));
  known.reader.start(bytes.substr(frame_bytes), values);
  const Result<Value> value = known.reader.read();
  if (!value.ok()) return record_error(value.error().message, value.error().remedy);
  if (!known.reader.rest().empty())
    return record_error("the datum is followed by " + describe_count(known.reader.rest().size(), "byte"));
  return Datum{*value, &known.resolution->reader(), &known.table};
}

}  // namespace penstock::avro
