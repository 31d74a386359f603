#include "formats/avro/framed.hpp"
#include "plugin/processor.hpp"

namespace penstock {
namespace {

struct AvroDecode {
  Reference field{".Payload.After"};
  avro::FramedReader reader;

  static void describe(Spec<AvroDecode>& spec) {
    spec.summary("Replaces Avro data that starts with a schema's id by its values.");
    spec.details(
        "The schema comes from the [schema registry](registry.md). Decimals get their field attributes. "
        "In the example, schema 1 is a record with a long `id`.");
    spec.setting("field", &AvroDecode::field, "The field to replace.").check(require_in_data);
    spec.example({.settings = "{field: .Payload.After.item}",
                  .input = R"({"item": "\u0000\u0000\u0000\u0000\u0001\u000e"})",
                  .output = R"({"payload":{"before":null,"after":{"item":{"id":7}}}})",
                  .input_is_row = true});
  }

  Status process(Record& record, ValuePool& values) {
    const Value data = PENSTOCK_TRY(field.get(record, values));
    if (!data.is_text_or_bytes())
      return record_error(field.text() + " holds " + std::string(name_of(data.type())) + ", not Avro data");
    return field.set(record, PENSTOCK_TRY(reader.read(data.chars(), values)).value, values);
  }
};
PENSTOCK_PROCESSOR("avro.decode", AvroDecode);

}  // namespace
}  // namespace penstock
