#include "formats/avro/extraction.hpp"

#include "formats/avro/inference.hpp"
#include "registry/registry.hpp"

namespace penstock::avro {
namespace {

/// For the key, or for the rows.
class Extractor {
 public:
  Extractor(const std::string& part, std::string context, std::string subject)
      : context_(std::move(context)),
        subject_(std::move(subject)),
        subject_entry_("opencdc." + part + ".schema.subject"),
        version_entry_("opencdc." + part + ".schema.version") {}

  Status describe(Record& record, Value data, ValuePool& values) {
    if (!data.is(Type::map) || has_unknown_column(data)) return {};
    if (!record.metadata.is(Type::map)) record.metadata = values.map({});
    const Value collection = collection_.get(record.metadata);
    const std::string subject =
        context_ + (collection.is(Type::text) ? std::string(collection.chars()) + "." : "") + subject_;
    const SchemaRef schema = PENSTOCK_TRY(finder_.schema_for(record, data, values));
    auto known = versions_.find({subject, schema->text()});
    if (known == versions_.end()) {
      PENSTOCK_TRY(registry::shared()->add(subject, schema->text()));
      known = versions_
                  .emplace(std::pair(subject, schema->text()),
                           PENSTOCK_TRY(registry::shared()->find(subject, schema->text())).version)
                  .first;
    }
    record.metadata = subject_entry_.set(record.metadata, Value::of_text(known->first.first), values);
    record.metadata = version_entry_.set(
        record.metadata, Value::of_text(values.digits(static_cast<std::uint64_t>(known->second))), values);
    return {};
  }

 private:
  std::string context_;
  std::string subject_;
  Field subject_entry_;
  Field version_entry_;
  Field collection_{metadata_key::collection};
  SchemaFinder finder_;
  std::map<std::pair<std::string, std::string>, std::int32_t> versions_;
};

struct Extraction {
  std::optional<Extractor> of_key;
  std::optional<Extractor> of_rows;

  static SchemaPtr output_schema(const SchemaPtr& input) { return input; }

  Status process(Record& record, ValuePool& values) {
    if (of_key) PENSTOCK_TRY(of_key->describe(record, record.key, values));
    return of_rows ? of_rows->describe(record, record.image(), values) : Status();
  }
};

}  // namespace

ProcessorFactory make_extraction_step(const CommonSourceSettings& settings, const std::string& source_id) {
  const std::string context =
      !settings.has_schema_context ? "" : (settings.schema_context.empty() ? source_id : settings.schema_context) + ":";
  Extraction step;
  if (settings.extracts_key_schema) step.of_key.emplace("key", context, settings.key_subject);
  if (settings.extracts_row_schema) step.of_rows.emplace("payload", context, settings.row_subject);
  return ProcessorFactory::from(std::move(step));
}

}  // namespace penstock::avro
