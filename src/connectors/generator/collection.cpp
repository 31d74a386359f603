#include "connectors/generator/collection.hpp"

#include <array>

#include "core/field.hpp"
#include "core/file.hpp"
#include "core/limits.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::generator {
namespace {

constexpr auto words = std::to_array<std::string_view>(
    {"aqueduct", "basin",     "brook",  "canal",   "cascade", "channel", "cistern",  "creek",  "culvert",  "current",
     "dam",      "delta",     "eddy",   "estuary", "flume",   "ford",    "fountain", "gate",   "glacier",  "gorge",
     "harbour",  "inlet",     "lagoon", "lake",    "levee",   "lock",    "meander",  "mill",   "nozzle",   "pond",
     "rapids",   "reservoir", "ripple", "river",   "sluice",  "spring",  "spillway", "stream", "tailrace", "tide",
     "torrent",  "turbine",   "valve",  "vortex",  "wave",    "weir",    "well",     "wheel"});

const auto& pick(const auto& choices, Random& random) { return choices[random() % choices.size()]; }

}  // namespace

Result<RecordMaker> RecordMaker::open(Collection collection, std::string position_prefix) {
  std::optional<std::string> content(std::in_place);
  if (collection.payload == PayloadKind::file)
    content = PENSTOCK_TRY(read_file(collection.path, limits().record_bytes));
  if (!content) {
    return config_error(quoted(collection.path) + " is over the limit of " + describe_bytes(limits().record_bytes),
                        "raise limits.record-bytes to accept it");
  }
  return RecordMaker(std::move(collection), std::move(position_prefix), std::move(*content));
}

void RecordMaker::start_batch(std::string_view source_id, ValuePool& values) {
  const auto names =
      std::span(values.arena().allocate<std::string_view>(collection_.fields.size()), collection_.fields.size());
  std::ranges::transform(collection_.fields, names.begin(),
                         [&](const Collection::Member& field) { return values.arena().copy(field.name); });
  shape_ = *values.shape(names);
  file_ = values.copy_bytes(file_content_);
  now_ = Value::of_zoned_timestamp(values.arena().make(ZonedTimestamp{.utc = Timestamp::now()}));

  const Value nanos = Value::of_text(values.digits(static_cast<std::uint64_t>(unix_nanos_now())));
  metadata_ = values.map({{metadata_key::source_connector, values.copy_text(source_id)},
                          {metadata_key::created_at, nanos},
                          {metadata_key::read_at, nanos}});
  if (!collection_.name.empty()) {
    metadata_ = Field(metadata_key::collection).set(metadata_, values.copy_text(collection_.name), values);
  }
}

Status RecordMaker::fill(Record& record, Random& random, ValuePool& values) {
  char* const position = values.arena().allocate<char>(position_prefix_.size() + max_integer_chars);
  record.position =
      Value::of_bytes({position, write_integer(std::ranges::copy(position_prefix_, position).out, ++made_)});
  record.operation = pick(collection_.operations, random);
  record.metadata = metadata_;
  record.key = Value::of_bytes(pick(words, random));
  if (record.operation == Operation::update || record.operation == Operation::remove) {
    record.before = PENSTOCK_TRY(make_image(random, values));
  }
  if (record.operation != Operation::remove) record.after = PENSTOCK_TRY(make_image(random, values));
  return {};
}

Result<Value> RecordMaker::make_image(Random& random, ValuePool& values) {
  if (collection_.payload == PayloadKind::file) return file_;
  const auto [row, slots] = values.new_map(*shape_);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    slots[index] = make_value(collection_.fields[index].type, random, values);
  }
  if (collection_.payload == PayloadKind::structured) return row;
  Buffer& json = values.scratch();
  PENSTOCK_TRY(json_.write(row, json));
  return values.copy_bytes(json.view());
}

Value RecordMaker::make_value(FieldType type, Random& random, ValuePool& values) const {
  switch (type) {
    case FieldType::integer: return Value::of_integer(static_cast<std::int64_t>(random() >> 1));
    case FieldType::string: return Value::of_text(pick(words, random));
    case FieldType::boolean: return Value::of_boolean(random() % 2 == 0);
    case FieldType::duration:
      return Value::of_interval(values.arena().make(Interval{.seconds = static_cast<std::int64_t>(random() % 1000)}));
    case FieldType::time: break;
  }
  return now_;
}

}  // namespace penstock::generator
