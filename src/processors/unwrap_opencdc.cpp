#include "formats/opencdc/envelope.hpp"
#include "plugin/processor.hpp"

namespace penstock {
namespace {

struct UnwrapOpenCdc {
  Reference field{".Payload.After"};
  opencdc::EnvelopeReader reader;

  static void describe(Spec<UnwrapOpenCdc>& spec) {
    spec.summary("Replaces a record with the OpenCDC record that it carries.");
    spec.details(
        "Operation, metadata, key and both images become the inner record's; the position stays the outer one's. "
        "Inside, a string in place of the key or an image is base64, and numbers keep their digits. One level is "
        "unwrapped. It also restores the failed record from a dead letter.");
    spec.setting("field", &UnwrapOpenCdc::field, "Holds the inner record, as JSON text or as an object.");
    spec.example(
        {.settings = "{}",
         .input = R"({"operation":"update","metadata":{},"key":{"id":7},"payload":{"after":{"price":1.10}}})",
         .output = R"({"operation":"update","key":{"id":7},"payload":{"before":null,"after":{"price":1.10}}})"});
  }

  Status process(Record& record, ValuePool& values) {
    const Result<Value> envelope = field.get(record, values);
    if (!envelope.ok()) return envelope.error().within("failed resolving record reference");
    if (envelope->is_null_or_missing()) {
      return record_error("field to unmarshal is nil", "check that " + field.text() + " holds the wrapped record");
    }
    if (field.is_root() ? !field.is_in_data() : envelope->is(Type::bytes)) {
      return record_error("unexpected data type at " + field.text());
    }
    return reader.read(*envelope, record, values);
  }
};
PENSTOCK_PROCESSOR("unwrap.opencdc", UnwrapOpenCdc);

}  // namespace
}  // namespace penstock
