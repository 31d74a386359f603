#include <fmt/core.h>

#include "core/field.hpp"
#include "core/json_reader.hpp"
#include "formats/avro/columns.hpp"
#include "formats/avro/container.hpp"
#include "formats/avro/datum_reader.hpp"
#include "formats/avro/json_encoding.hpp"
#include "formats/avro/message_decoder.hpp"
#include "formats/avro/options.hpp"
#include "formats/json/json_framer.hpp"

namespace penstock::avro {
namespace {

class AvroDecoder {
 public:
  explicit AvroDecoder(Options options) : options_(std::move(options)) {}
  AvroDecoder(const AvroDecoder& other) : options_(other.options_) {}
  AvroDecoder(AvroDecoder&& other) noexcept : options_(std::move(other.options_)) {}
  AvroDecoder& operator=(const AvroDecoder&) = delete;

  static SchemaPtr output_schema(const SchemaPtr& input) { return input; }

  void process(std::span<const Record> records, Step& step) {
    if (records.empty()) return;
    Status status = start_batch(step);
    while (status.ok() && !records.empty()) {
      status = options_.is_json() ? decode_json(records, step) : decode_block(records, step);
    }
    if (!status.ok()) step.reject(records.front(), status.error());
  }

 private:
  Status start_batch(Step& step) {
    const ContainerHeader header =
        options_.is_json() ? ContainerHeader{} : ContainerHeader::from_context(step.format_context());
    codec_ = header.codec;
    if (!reader_ || header.schema != written_schema_) PENSTOCK_TRY(compile(header.schema));
    ValuePool& values = step.values();
    pinned_table_ = values.pin(table_);
    header_ = values.copy_text(resolution_->reader().text());
    metadata_ = {};
    return {};
  }

  Status compile(std::string_view written_schema) {
    const SchemaRef writer = options_.is_json() ? options_.schema : PENSTOCK_TRY(Schema::parse(written_schema));
    const auto resolution = Resolution::make(writer, options_.schema ? options_.schema : writer);
    if (!resolution.ok()) {
      return fatal_error("the file's schema does not resolve to the one given: " + resolution.error().message,
                         "correct avro.schema, or leave it out to read the file as it was written");
    }
    resolution_ = *resolution;
    reader_.emplace(resolution_);
    table_ = std::make_shared<const TableSchema>(table_of(resolution_->reader().root()));
    written_schema_ = written_schema;
    return {};
  }

  /// Removes the first block's records from `records`. None of them passes unless the whole block can be read.
  Status decode_block(std::span<const Record>& records, Step& step) {
    const std::string_view frame = records.front().after.chars();
    if (const Status status = read_block(Block::from_frame(frame), step.values()); !status.ok()) {
      const Error& error = status.error();
      return fatal_error("the Avro block cannot be read: " + error.message,
                         error.remedy.empty() ? "replace the file with a sound copy" : error.remedy);
    }
    for (; !records.empty() && records.front().after.chars().data() == frame.data(); records = records.subspan(1)) {
      const auto& [value, bytes] = data_[static_cast<std::size_t>(records.front().key.integer())];
      if (value.ok()) [[likely]] {
        emit(records.front(), *value, step);
      } else {
        Record refused = records.front();
        refused.after = Value::of_bytes(bytes);
        step.reject(refused, value.error());
      }
    }
    return {};
  }

  Status read_block(const Block& block, ValuePool& values) {
    std::string_view data = block.stored;
    if (codec_ != Codec::null) {
      const Status status = decompress_block(codec_, block.stored, scratch_);
      if (status.ok()) data = values.arena().copy(scratch_.view());
      scratch_.clear_and_trim();
      if (!status.ok()) return status.error();
    }
    reader_->start(data, values);
    data_.clear();
    while (data_.size() < block.count) {
      const char* const start = reader_->rest().data();
      Result<Value> value = reader_->read();
      if (!value.ok() && value.error().kind != Error::Kind::record) [[unlikely]] {
        return value.error().within(fmt::format("record {} of {}", data_.size() + 1, block.count));
      }
      data_.push_back({std::move(value), {start, reader_->rest().data()}});
    }
    if (reader_->rest().empty()) return {};
    return fatal_error("its last record is followed by " + describe_count(reader_->rest().size(), "byte"));
  }

  Status decode_json(std::span<const Record>& records, Step& step) {
    for (const Record& record : std::exchange(records, {})) {
      const Result<Value> value = read_json(record.after.chars(), step.values());
      if (value.ok()) {
        emit(record, *value, step);
      } else {
        step.reject(record, record_error(value.error().message, value.error().remedy));
      }
    }
    return {};
  }

  Result<Value> read_json(std::string_view text, ValuePool& values) {
    const Result<Value> json = json_.read(text, values);
    if (!json.ok()) return json.error().within("invalid JSON");
    scratch_.clear_and_trim();
    PENSTOCK_TRY(json_to_binary(options_.schema->root(), *json, scratch_));
    reader_->start(values.arena().copy(scratch_.view()), values);
    return reader_->read();
  }

  void emit(const Record& input, Value datum, Step& step) {
    ValuePool& values = step.values();
    const Value given = input.metadata.is(Type::map) ? input.metadata : values.map({});
    if (metadata_.given != given.items().data()) [[unlikely]] {
      metadata_ = {given.items().data(), header_field_.set(given, header_, values)};
    }
    Record& record = step.emit(input);
    record.metadata = metadata_.with_header;
    record.key = Value();
    record.after = resolution_->reader().root().kind == Kind::record ? datum : values.map({{lone_column, datum}});
    record.table = pinned_table_;
  }

  struct Datum {
    Result<Value> value;
    std::string_view bytes;
  };
  struct Metadata {
    const Value* given = nullptr;
    Value with_header;
  };

  Options options_;
  Field header_field_{schema_header};
  JsonReader json_;
  Buffer scratch_;
  std::vector<Datum> data_;

  // Of the schema that was met last.
  std::string written_schema_;
  std::shared_ptr<const Resolution> resolution_;
  std::optional<DatumReader> reader_;
  SchemaPtr table_;

  // Of the batch in work.
  Codec codec_ = Codec::null;
  const TableSchema* pinned_table_ = nullptr;
  Value header_;
  Metadata metadata_;
};

struct AvroInput : Options {
  static constexpr bool is_text = false;

  static void describe(Spec<AvroInput>& spec) {
    spec.summary("Each Avro record becomes the `after` of a keyless create, with its declared types.");
    spec.details("Decimals get the field attributes `precision` and `scale`. See [Avro](avro.md).");
    declare(spec, "The reader's schema, as JSON text. Without it a container is read as it was written.");
    spec.check([](AvroInput& input, GivenSettings& given) {
      if (input.is_json() && input.schema && input.schema->root().kind != Kind::record) {
        given.refuse("avro.encoding", config_error("Avro's JSON is read only with a schema that is a record"));
      }
    });
  }

  [[nodiscard]] std::unique_ptr<Framer> make_framer(std::string_view context) const {
    return is_json() ? make_json_framer(context) : make_container_framer(context);
  }
  [[nodiscard]] AvroDecoder decoder() const { return AvroDecoder(*this); }
  [[nodiscard]] std::optional<ProcessorFactory> message_decoder() const {
    return is_json() ? std::nullopt : std::optional(ProcessorFactory::from(MessageDecoder(schema)));
  }
};
PENSTOCK_INPUT_FORMAT("avro", AvroInput);

}  // namespace
}  // namespace penstock::avro
