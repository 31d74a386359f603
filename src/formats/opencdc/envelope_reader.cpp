#include <algorithm>
#include <vector>

#include "core/base64.hpp"
#include "core/text.hpp"
#include "formats/opencdc/envelope.hpp"

namespace penstock::opencdc {
namespace {

// The messages start as Conduit's do, since people search their logs for them.
Error bad_member(std::string_view member, const Error& cause) {
  return cause.within("failed unmarshalling record: failed unmarshalling " + std::string(member));
}

Error wrong_type(std::string_view member, Value found, std::string_view expected) {
  if (found.is(Type::missing)) {
    return bad_member(member, record_error("no " + std::string(member),
                                           "an OpenCDC record needs the members operation, metadata and payload"));
  }
  return bad_member(member,
                    record_error("expected " + std::string(expected) + ", got " + std::string(name_of(found.type()))));
}

Result<Operation> read_operation(Value operation) {
  if (!operation.is(Type::text)) return wrong_type("operation", operation, "text");
  if (const auto parsed = parse_operation(operation.chars())) return *parsed;
  return bad_member("operation", record_error("invalid operation " + quoted(operation.chars()),
                                              "it must be create, update, delete or snapshot"));
}

Status read_data(std::string_view member, Value data, Value& into, ValuePool& values) {
  switch (data.type()) {
    case Type::null:
    case Type::missing: into = Value(); return {};
    case Type::map:
    case Type::bytes: into = data; return {};
    case Type::text: {
      const Result<std::string_view> raw = base64::decode(data.chars(), values.arena());
      if (!raw.ok()) return bad_member(member, record_error(raw.error().message, "OpenCDC writes raw data as base64"));
      into = Value::of_bytes(*raw);
      return {};
    }
    default: return wrong_type(member, data, "an object, base64 text or null");
  }
}

}  // namespace

Result<Value> EnvelopeReader::as_map(Value envelope, ValuePool& values) {
  if (envelope.is(Type::map)) return envelope;
  if (!envelope.is_text_or_bytes())
    return record_error("unexpected data type " + std::string(name_of(envelope.type())));
  constexpr std::string_view context = "failed to unmarshal raw data as JSON";
  Result<Value> parsed = json_.read(envelope.chars(), values);
  if (!parsed.ok()) {
    Error error = parsed.error().within(context);
    if (trim(envelope.chars()).size() <= 1) {
      error.remedy = "to read a file with blank lines or records over several lines, give its source `format: opencdc`";
    }
    return error;
  }
  if (parsed->is(Type::null)) return values.map({});
  if (!parsed->is(Type::map)) {
    return record_error("expected an object, got " + std::string(name_of(parsed->type()))).within(context);
  }
  return parsed;
}

Status EnvelopeReader::read(Value envelope, Record& record, ValuePool& values) {
  const Value members = PENSTOCK_TRY(as_map(envelope, values));
  record.operation = PENSTOCK_TRY(read_operation(operation_.get(members)));
  record.metadata = PENSTOCK_TRY(read_metadata(metadata_.get(members), values));
  PENSTOCK_TRY(read_data("key", key_.get(members), record.key, values));
  const Value payload = payload_.get(members);
  if (!payload.is(Type::map)) return wrong_type("payload", payload, "an object");
  PENSTOCK_TRY(read_data("payload.before", before_.get(payload), record.before, values));
  PENSTOCK_TRY(read_data("payload.after", after_.get(payload), record.after, values));
  PENSTOCK_TRY(read_extensions(record, values));
  return types_.restore(record, values);
}

Status EnvelopeReader::read_with_position(Value envelope, Record& record, ValuePool& values) {
  const Value members = PENSTOCK_TRY(as_map(envelope, values));
  PENSTOCK_TRY(read(members, record, values));
  const Value position = members.find("position");
  if (position.is(Type::map)) return wrong_type("position", position, "base64 text or null");
  return read_data("position", position, record.position, values);
}

Result<Value> EnvelopeReader::read_metadata(Value metadata, ValuePool& values) {
  if (metadata.is(Type::null)) return values.map({});
  if (!metadata.is(Type::map)) return wrong_type("metadata", metadata, "an object");
  if (std::ranges::all_of(metadata.items(), [](Value item) { return item.is(Type::text); })) return metadata;

  std::vector<std::string_view> names;
  std::vector<Value> texts;
  for (std::size_t index = 0; index < metadata.items().size(); ++index) {
    Value item = metadata.items()[index];
    if (item.is(Type::null)) continue;
    if (!item.is(Type::text)) {
      Buffer& json = values.scratch();
      PENSTOCK_TRY(metadata_json_.write(item, json));
      item = values.copy_text(json.view());
    }
    names.push_back(metadata.shape().names[index]);
    texts.push_back(item);
  }
  return values.map(**values.shape(names), texts);
}

Status EnvelopeReader::read_extensions(Record& record, ValuePool& values) {
  const Value truncate = truncate_.get(record.metadata);
  if (truncate.is(Type::text) && truncate.chars() == "true" && record.operation == Operation::remove) [[unlikely]] {
    record.marker = Marker::truncate;
    record.metadata = truncate_.erase(record.metadata, values);
  }
  for (const auto& [listing, image] : {std::pair(&unknown_before_, &record.before), {&unknown_after_, &record.after}}) {
    const Value listed = listing->get(record.metadata);
    if (listed.is(Type::missing) || !image->is(Type::map)) [[likely]] {
      continue;
    }
    const Result<Value> whole = with_unknowns(*image, listed, values);
    if (!whole.ok()) return bad_member(listing->name(), whole.error());
    *image = *whole;
    record.metadata = listing->erase(record.metadata, values);
  }
  return {};
}

Result<Value> EnvelopeReader::with_unknowns(Value image, Value listed, ValuePool& values) {
  const Value columns = PENSTOCK_TRY(json_.read(listed.chars(), values));
  if (!columns.is(Type::list) ||
      !std::ranges::all_of(columns.items(), [](Value name) { return name.is(Type::text); })) {
    return record_error("expected a JSON list of column names");
  }
  std::vector<std::string_view> names(image.shape().names.begin(), image.shape().names.end());
  for (const Value column : columns.items()) names.push_back(column.chars());
  const auto [whole, slots] = values.new_map(*PENSTOCK_TRY(values.shape(names)));
  std::fill(std::ranges::copy(image.items(), slots.begin()).out, slots.end(), Value::unknown());
  return whole;
}

}  // namespace penstock::opencdc
