#include "formats/sdc/record.hpp"
#include "formats/sdc/vocabulary.hpp"

namespace penstock::sdc {

Status RecordReader::read(std::string_view json, Record& record, ValuePool& values) {
  if (json.starts_with(kryo_magic)) {
    return fatal_error("the stream is in Data Collector's Kryo encoding, which only Java can read",
                       "have Data Collector write its records as JSON, which is its default");
  }
  consume_prefix(json, json_magic);
  const Result<Value> members = json_.read(json, values);
  if (!members.ok()) return members.error().within("invalid sdc record");
  if (!members->is(Type::map) || !header_.get(*members).is(Type::map)) {
    return record_error("an sdc record must be an object with a header and a value",
                        "for plain JSON objects use `format: json`");
  }
  PENSTOCK_TRY(read_header(header_.get(*members), record, values));
  record.key = record.before = record.after = Value();
  (record.operation == Operation::remove ? record.before : record.after) =
      PENSTOCK_TRY(fields_.read(value_.get(*members), values));
  return {};
}

Status RecordReader::read_header(Value header, Record& record, ValuePool& values) {
  names_.clear();
  texts_.clear();
  record.operation = Operation::create;
  bool is_snapshot = false;
  const Value attributes = attributes_.get(header);
  if (!attributes.is(Type::map) && !attributes.is_null_or_missing())
    return record_error("the header's values must be an object");
  for (std::size_t index = 0; attributes.is(Type::map) && index < attributes.items().size(); ++index) {
    const std::string_view name = attributes.shape().names[index];
    const Value text = attributes.items()[index];
    if (text.is(Type::null)) continue;
    if (!text.is(Type::text)) return record_error("the header attribute " + quoted(name) + " must be text");
    if (name == operation_key) record.operation = operation_for(text.chars());
    if (name == snapshot_key && text.chars() == "true") {
      is_snapshot = true;
      continue;
    }
    names_.push_back(name);
    texts_.push_back(text);
  }
  if (is_snapshot && record.operation == Operation::create) record.operation = Operation::snapshot;
  PENSTOCK_TRY(add_fixed_members(header, values));
  record.metadata = values.map(*PENSTOCK_TRY(values.shape(names_)), texts_);
  return {};
}

Status RecordReader::add_fixed_members(Value header, ValuePool& values) {
  for (std::size_t index = 0; index < header.items().size(); ++index) {
    Value member = header.items()[index];
    if (member.is(Type::null) || (member.is(Type::integer) && member.integer() == 0)) continue;
    const std::string_view name = header.shape().names[index];
    const auto* key =
        std::ranges::find(header::keys, name, [](std::string_view each) { return each.substr(header::prefix.size()); });
    if (key == header::keys.end()) continue;
    if (member.is(Type::integer)) {
      Buffer& digits = values.scratch();
      append_integer(digits, member.integer());
      member = values.copy_text(digits.view());
    }
    if (!member.is(Type::text))
      return record_error("the header's " + std::string(name) + " must be text or a whole number");
    names_.push_back(*key);
    texts_.push_back(member);
  }
  return {};
}

}  // namespace penstock::sdc
