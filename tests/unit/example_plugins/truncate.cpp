#include "plugin/processor.hpp"
#include "processors/edited_schema.hpp"
#include "processors/editing.hpp"

namespace penstock {
namespace {

struct Truncate {
  Reference field;
  std::size_t max_chars = 256;

  static void describe(Spec<Truncate>& spec) {
    spec.summary("Shortens a text field. A missing, null or unknown one passes unchanged.");
    spec.setting("field", &Truncate::field, "The field to shorten.").required().check(require_in_data);
    spec.setting("maxChars", &Truncate::max_chars, "Code points to keep.").at_least(1);
    spec.example({.settings = "{field: .Payload.After.city, maxChars: 4}",
                  .input = R"({"city":"Zürich"})",
                  .output = R"({"payload":{"before":null,"after":{"city":"Züri"}}})",
                  .input_is_row = true});
  }

  [[nodiscard]] SchemaPtr output_schema(const SchemaPtr& input) const {
    return with_field_converted(input, field, {DeclaredType::Kind::varchar});
  }

  Status process(Record& record, ValuePool& values) const {
    const Value old = PENSTOCK_TRY(field.get(record, values));
    if (old.is_null_or_missing() || old.is(Type::unknown)) return {};
    if (!old.is(Type::text)) return record_error(field.text() + " is not text", "put a field.convert step first");

    const std::string_view text = old.chars();
    std::size_t room = max_chars;
    const auto* end = std::ranges::find_if(text, [&](char byte) { return starts_character(byte) && room-- == 0; });
    // The batch owns the old text, so the new value may point into it.
    return replace(field, record, old, Value::of_text({text.begin(), end}), values);
  }
};
PENSTOCK_PROCESSOR("truncate", Truncate);

}  // namespace
}  // namespace penstock
