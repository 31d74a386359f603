#include <vector>

#include "formats/opencdc/envelope.hpp"

namespace penstock::opencdc {
namespace {

void set_metadata(Record& record, std::string_view key, Value text, ValuePool& values) {
  record.metadata = Field(key).set(record.metadata.is(Type::map) ? record.metadata : values.map({}), text, values);
}

void list_unknowns(Record& record, Value& image, std::string_view listing_key, ValuePool& values) {
  if (!image.is(Type::map)) return;
  std::vector<std::string_view> known_names;
  std::vector<Value> known;
  std::vector<Value> unknown_names;
  for (std::size_t index = 0; index < image.items().size(); ++index) {
    const std::string_view name = image.shape().names[index];
    if (image.items()[index].is(Type::unknown)) {
      unknown_names.push_back(Value::of_text(name));
    } else {
      known_names.push_back(name);
      known.push_back(image.items()[index]);
    }
  }
  if (unknown_names.empty()) return;
  image = values.map(**values.shape(known_names), known);
  set_metadata(record, listing_key, values.copy_text(to_json(Value::of_list(unknown_names))), values);
}

}  // namespace

Record with_extensions_in_metadata(Record record, ValuePool& values) {
  if (record.marker == Marker::truncate) {
    record.operation = Operation::remove;
    record.key = record.before = record.after = Value();
    set_metadata(record, truncate_key, Value::of_text("true"), values);
  }
  list_unknowns(record, record.before, unknown_before_key, values);
  list_unknowns(record, record.after, unknown_after_key, values);
  return record;
}

Status EnvelopeWriter::write(const Record& record, ValuePool& values, Buffer& out) {
  if (!record.is_marker()) [[likely]] {
    // Unknown columns are rare, so they are looked for only after the JSON writer has met one.
    const std::size_t start = out.size();
    if (write_members(record, out).ok()) [[likely]] {
      return {};
    }
    out.truncate(start);
  } else if (record.marker != Marker::truncate) {
    return {};
  }
  return write_members(with_extensions_in_metadata(record, values), out);
}

Status EnvelopeWriter::write_members(const Record& record, Buffer& out) {
  out.append(R"({"position":)");
  PENSTOCK_TRY(json_.write(record.position, out));
  out.append(R"(,"operation":")");
  out.append(name_of(record.operation));
  out.append(R"(","metadata":)");
  PENSTOCK_TRY(json_.write(record.metadata, out));
  out.append(R"(,"key":)");
  PENSTOCK_TRY(json_.write(record.key, out));
  out.append(R"(,"payload":{"before":)");
  PENSTOCK_TRY(json_.write(record.before, out));
  out.append(R"(,"after":)");
  PENSTOCK_TRY(json_.write(record.after, out));
  out.append("}}");
  return {};
}

}  // namespace penstock::opencdc
