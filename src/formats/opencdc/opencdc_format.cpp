#include "formats/json/json_framer.hpp"
#include "formats/opencdc/envelope.hpp"
#include "plugin/format.hpp"

namespace penstock {
namespace {

struct OpenCdcDecoder {
  opencdc::EnvelopeReader reader;

  Status process(Record& record, ValuePool& values) { return reader.read(record.after, record, values); }
};

struct OpenCdcInput {
  static void describe(Spec<OpenCdcInput>& spec) {
    spec.summary("Whole records as OpenCDC JSON, laid out in any way that the `json` format reads.");
    spec.details("Gives the same records as `lines` followed by `unwrap.opencdc`, and skips blank lines.");
  }

  static std::unique_ptr<Framer> make_framer(std::string_view context) { return make_json_framer(context); }
  static OpenCdcDecoder decoder() { return {}; }
};
PENSTOCK_INPUT_FORMAT("opencdc", OpenCdcInput);

struct OpenCdcOutput final : Encoder {
  bool types = false;
  opencdc::TypeDescriber describer;
  opencdc::EnvelopeWriter writer;

  static void describe(Spec<OpenCdcOutput>& spec) {
    spec.summary("Whole records as OpenCDC JSON, byte for byte as Conduit writes them.");
    spec.setting("types", &OpenCdcOutput::types,
                 "Adds a metadata entry from which reading restores every type and field attribute. See [Typed "
                 "formats](typed-formats.md).");
  }

  Status encode(const Record& record, ValuePool& values, Buffer& out) override {
    if (types) return writer.write(describer.described(record, values), values, out);
    for (const Value* root : {&record.key, &record.before, &record.after}) {
      if (opencdc::can_be_root(root->type())) [[likely]] {
        continue;
      }
      return record_error(std::string(root == &record.key ? "the key" : "an image") + " is of type " +
                              std::string(name_of(root->type())) + ", and OpenCDC has only maps and raw bytes there",
                          "set opencdc.types to true");
    }
    return writer.write(record, values, out);
  }
};
PENSTOCK_OUTPUT_FORMAT("opencdc", OpenCdcOutput);

}  // namespace
}  // namespace penstock
