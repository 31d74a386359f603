#include "formats/avro/options.hpp"

#include "core/file.hpp"
#include "core/limits.hpp"

namespace penstock::avro {
namespace {

Result<SchemaRef> read_schema(const std::string& path) {
  const auto content = read_file(path, limits().pipeline_file_bytes);
  if (!content.ok()) return config_error(content.error().message, content.error().remedy);
  if (!*content) {
    return config_error("the file has over " + describe_bytes(limits().pipeline_file_bytes),
                        "raise limits.pipeline-file-bytes");
  }
  std::string_view text = **content;
  consume_prefix(text, byte_order_mark);
  return Schema::parse(text);
}

}  // namespace

void Options::load(GivenSettings& given) {
  if (schema_text.empty() && schema_file.empty()) {
    if (is_json()) {
      given.refuse("avro.encoding", config_error("Avro's JSON holds no schema", "set avro.schema or avro.schemaFile"));
    }
    return;
  }
  if (!schema_text.empty() && !schema_file.empty()) {
    given.refuse("avro.schemaFile", config_error("avro.schema is given too", "keep one of them"));
    return;
  }
  const Result<SchemaRef> parsed = schema_file.empty() ? Schema::parse(schema_text) : read_schema(schema_file);
  if (parsed.ok()) {
    schema = *parsed;
  } else {
    given.refuse(schema_file.empty() ? "avro.schema" : "avro.schemaFile", parsed.error());
  }
}

}  // namespace penstock::avro
