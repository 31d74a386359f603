#include "core/json_reader.hpp"
#include "core/json_writer.hpp"
#include "formats/json/json_framer.hpp"
#include "plugin/format.hpp"
#include "plugin/row_format.hpp"

namespace penstock {
namespace {

struct JsonDecoder {
  JsonReader reader;

  Status process(Record& record, ValuePool& values) {
    const Result<Value> row = reader.read(record.after.chars(), values);
    if (!row.ok()) return row.error().within("invalid JSON");
    if (!row->is(Type::map)) {
      return record_error("a record must be a JSON object, not " + std::string(name_of(row->type())));
    }
    record.after = *row;
    record.key = Value();
    return {};
  }
};

struct JsonInput {
  static void describe(Spec<JsonInput>& spec) {
    spec.summary("Each JSON object becomes the `after` of a keyless create.");
    spec.details(
        "Reads one object a line, objects spread over many lines, and top-level arrays of objects of any size. "
        "Numbers keep their digits.");
  }

  static std::unique_ptr<Framer> make_framer(std::string_view context) { return make_json_framer(context); }
  static JsonDecoder decoder() { return {}; }
};
PENSTOCK_INPUT_FORMAT("json", JsonInput);

struct JsonOutput final : Encoder {
  RowMaker rows;
  JsonWriter writer;

  static void describe(Spec<JsonOutput>& spec) {
    spec.summary("The current image as one JSON object, with its fields in order.");
    declare_operation_field(spec, &JsonOutput::rows);
  }

  [[nodiscard]] bool can_say_deleted() const override { return rows.can_say_deleted(); }

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    const Value row = PENSTOCK_TRY(rows.row_of(record, values));
    return row.is(Type::missing) ? Status() : writer.write(row, out);
  }
};
PENSTOCK_OUTPUT_FORMAT("json", JsonOutput);

}  // namespace
}  // namespace penstock
