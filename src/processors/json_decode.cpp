#include "core/json_reader.hpp"
#include "plugin/processor.hpp"

namespace penstock {
namespace {

struct JsonDecode {
  Reference field;
  JsonReader reader;

  static void describe(Spec<JsonDecode>& spec) {
    spec.summary("Parses the JSON text in a field, keeping every digit.");
    spec.details(
        "An object, null or missing field is left alone, and empty text gives null. As the key or a whole image the "
        "JSON must be an object, null, or a string, which becomes raw data.");
    spec.setting("field", &JsonDecode::field, "The field to replace.").required().check(require_in_data);
    spec.example({.settings = "{field: .Payload.After}",
                  .input = R"({"id": 9007199254740993, "price": 0.10})",
                  .output = R"({"payload":{"before":null,"after":{"id":9007199254740993,"price":0.10}}})"});
  }

  Status process(Record& record, ValuePool& values) {
    const Value text = PENSTOCK_TRY(field.get(record, values));
    if (text.is_null_or_missing() || text.is(Type::map) || text.is(Type::unknown)) return {};
    if (!text.is_text_or_bytes()) {
      return record_error(field.text() + " holds " + std::string(name_of(text.type())) + ", not JSON text");
    }
    const Result<Value> decoded = text.chars().empty() ? Value() : reader.read(text.chars(), values);
    if (!decoded.ok()) return decoded.error().within("invalid JSON in " + field.text());
    return field.set(record, *decoded, values);
  }
};
PENSTOCK_PROCESSOR("json.decode", JsonDecode);

}  // namespace
}  // namespace penstock
