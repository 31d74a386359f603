#include "core/json_writer.hpp"
#include "plugin/processor.hpp"

namespace penstock {
namespace {

struct JsonEncode {
  Reference field;
  JsonWriter writer{JsonStyle::conduit};

  static void describe(Spec<JsonEncode>& spec) {
    spec.summary("Replaces a field with its JSON text, with keys sorted.");
    spec.details(
        "A null or missing field is left alone, and raw data gives quoted base64. As the key or a whole image the "
        "text is raw data.");
    spec.setting("field", &JsonEncode::field, "The field to replace.").required().check(require_in_data);
    spec.example({.settings = "{field: .Payload.After}",
                  .input = "hi",
                  .output = R"({"payload":{"before":null,"after":"ImFHaz0i"}})"});
  }

  Status process(Record& record, ValuePool& values) {
    const Value value = PENSTOCK_TRY(field.get(record, values));
    if (value.is_null_or_missing() || value.is(Type::unknown)) return {};
    Buffer& json = values.scratch();
    PENSTOCK_TRY(writer.write(value, json));
    return field.set(record, values.copy_text(json.view()), values);
  }
};
PENSTOCK_PROCESSOR("json.encode", JsonEncode);

}  // namespace
}  // namespace penstock
