#include "connectors/kafka/message_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/json_reader.hpp"
#include "core/json_writer.hpp"
#include "core/limits.hpp"

namespace penstock::kafka {
namespace {

class MessageDecoder final : public Processor {
 public:
  MessageDecoder(std::unique_ptr<Processor> format, bool reads_keys)
      : format_(std::move(format)), reads_keys_(reads_keys) {}

  void process(std::span<const Record> records, Step& step) override {
    values_.clear();
    std::ranges::copy_if(records, std::back_inserter(values_),
                         [&](const Record& each) { return reads_keys_ || !each.after.is(Type::null); });
    decoded_.clear();
    rejections_.clear();
    Step decoding = step.aside(decoded_, rejections_);
    format_->process(values_, decoding);
    for (Rejection& rejection : rejections_) step.reject(rejection.record, std::move(rejection.error));

    auto next = decoded_.begin();
    for (const Record& message : records) {
      if (message.after.is(Type::null) && !reads_keys_) finish(step.emit(message), message, step.values());
      for (; next != decoded_.end() && next->origin == message.origin; ++next)
        finish(step.emit(*next), message, step.values());
    }
  }

  SchemaPtr output_schema(const SchemaPtr& input) override { return format_->output_schema(input); }

 private:
  void finish(Record& record, const Record& message, ValuePool& values) {
    if (message.after.is(Type::null)) record.operation = Operation::remove;
    if (record.key.is(Type::null) && !record.is_marker()) record.key = message.key;
    if (!record.key.is(Type::bytes) || !record.key.chars().starts_with('{')) return;
    // Steps can then see and mask its columns.
    if (const Result<Value> key = json_.read(record.key.chars(), values); key.ok()) record.key = *key;
  }

  std::unique_ptr<Processor> format_;
  bool reads_keys_;
  JsonReader json_;
  std::vector<Record> values_;
  std::vector<Record> decoded_;
  std::vector<Rejection> rejections_;
};

Value copy_or_null(const void* bytes, std::size_t size, ValuePool& values) {
  return bytes == nullptr ? Value() : values.copy_bytes({static_cast<const char*>(bytes), size});
}

/// Text headers are in the metadata as Conduit has them. If that loses any, all are there once more, in order.
void add_headers(const rd_kafka_headers_t* headers, Record& record, ValuePool& values) {
  std::vector<Value> all;
  std::vector<std::string_view> names(record.metadata.shape().names.begin(), record.metadata.shape().names.end());
  std::vector<Value> entries(record.metadata.items().begin(), record.metadata.items().end());
  std::map<std::string_view, std::size_t> places;
  bool is_lossy = false;
  const char* name = nullptr;
  const void* bytes = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(headers, all.size(), &name, &bytes, &size) == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const Value value = copy_or_null(bytes, size, values);
    all.push_back(values.list(std::array{values.copy_text(is_utf8(name) ? name : printable(name)), value}));
    const std::string_view entry =
        values.copy_text("kafka.header." + std::string(all.back().items()[0].chars())).chars();
    const bool is_text = !value.is(Type::null) && is_utf8(value.chars());
    is_lossy = is_lossy || !is_text || places.contains(entry);
    if (!is_text) continue;
    if (places.try_emplace(entry, names.size()).second) {
      names.push_back(entry);
      entries.emplace_back();
    }
    entries[places[entry]] = Value::of_text(value.chars());
  }
  record.headers = values.list(all);
  if (is_lossy) {
    names.emplace_back("penstock.headers");
    entries.push_back(values.copy_text(to_json(record.headers)));
  }
  record.metadata = values.map(**values.shape(names), entries);
}

}  // namespace

std::optional<ProcessorFactory> decoder_for_messages(const InputFormat& format) {
  const std::optional<ProcessorFactory>& inner = format.message_decoder ? format.message_decoder : format.decoder;
  if (!inner) return std::nullopt;
  return ProcessorFactory{[create = inner->create, reads_keys = format.message_decoder.has_value()] {
    return std::make_unique<MessageDecoder>(create(), reads_keys);
  }};
}

void MessageReader::start_batch(const rd_kafka_message_t& message, Batch& batch) {
  ValuePool& values = batch.values;
  const Value topic = values.copy_text(rd_kafka_topic_name(message.rkt));
  position_head_ = fmt::format(R"({{"GroupID":{},"Topic":"{}","Partition":{},"Offset":)",
                               to_json(Value::of_text(group_)), topic.chars(), message.partition);
  metadata_ = values.map(
      {{metadata_key::source_connector, values.copy_text(connector_)},
       {metadata_key::collection, topic},
       {metadata_key::read_at, Value::of_text(values.digits(static_cast<std::uint64_t>(unix_nanos_now())))}});
  last_time_ = -1;
  last_metadata_ = metadata_;
  batch.locate = [&batch, topic, partition = message.partition](std::uint32_t origin) {
    return fmt::format("{}, partition {}, offset {}", topic.chars(), partition, batch.offsets[origin].first);
  };
}

Record MessageReader::record_of(const rd_kafka_message_t& message, ValuePool& values) {
  if (const std::int64_t millis = rd_kafka_message_timestamp(&message, nullptr);
      std::exchange(last_time_, millis) != millis)
    last_metadata_ =
        millis < 0
            ? metadata_
            : created_at_.set(metadata_, Value::of_text(values.digits(static_cast<std::uint64_t>(millis) * 1'000'000)),
                              values);
  Buffer& position = values.scratch();
  position.append(position_head_);
  append_integer(position, message.offset);
  position.append('}');
  Record record{.position = values.copy_bytes(position.view()),
                .metadata = last_metadata_,
                .key = copy_or_null(message.key, message.key_len, values),
                .after = copy_or_null(message.payload, message.len, values)};
  if (rd_kafka_headers_t* headers = nullptr; rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    add_headers(headers, record, values);
  return record;
}

bool MessageReader::add(const rd_kafka_message_t& message, Batch& batch) {
  if (batch.records.empty()) start_batch(message, batch);
  Record whole = record_of(message, batch.values);
  const auto offset = static_cast<std::uint64_t>(message.offset);
  const bool is_too_large = message.len > limits().record_bytes;
  if (format_.frames_messages && !whole.after.is(Type::null) && !is_too_large) return add_frames(whole, offset, batch);
  Record& record = batch.add({offset, end_of_message});
  whole.origin = record.origin;
  record = whole;
  if (is_too_large)
    batch.unreadable.push_back(
        {record.origin,
         record_error("the message is over " + describe_bytes(limits().record_bytes), "raise limits.record-bytes")});
  return true;
}

bool MessageReader::add_frames(Record whole, std::uint64_t offset, Batch& batch) const {
  const std::size_t first = batch.records.size();
  const auto add = [&](std::string_view bytes) {
    Record& record = batch.add({offset, batch.records.size() - first + 1});
    whole.origin = record.origin;
    (record = whole).after = Value::of_bytes(bytes);
  };
  const std::unique_ptr<Framer> framer = format_.make_framer("");
  std::optional<Error> failure;
  for (std::string_view rest = whole.after.chars(); !rest.empty() && !failure;) {
    const Frame frame = framer->next(rest, Framer::More::none);
    if (frame.kind == Frame::Kind::failure) failure = framer->failure();
    if (frame.kind == Frame::Kind::record) {
      if (first > 0 && batch.records.size() == first && framer->context() != batch.format_context) return false;
      if (batch.records.empty()) batch.format_context = framer->context();
      if (framer->context() != batch.format_context)
        failure = record_error("its records do not all have the same surroundings");
      add(rest.substr(0, frame.size));
    }
    rest.remove_prefix(frame.consumed);
  }
  if (!failure && framer->expects_more()) failure = record_error("the message is cut short");
  if (!failure && batch.records.size() == first)
    failure = record_error("the message holds no record",
                           "if it is a row with no header, set csv.header to false and csv.columns");
  if (failure) {  // The message fails as a whole.
    batch.records.resize(first);
    batch.offsets.resize(first);
    add(whole.after.chars());
    batch.unreadable.push_back({batch.records.back().origin, record_error(failure->message, failure->remedy)});
  }
  batch.offsets.back().second = end_of_message;
  return true;
}

}  // namespace penstock::kafka
