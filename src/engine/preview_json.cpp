#include "engine/preview_json.hpp"

#include <array>

#include "core/base64.hpp"
#include "core/json_writer.hpp"
#include "core/secrets.hpp"
#include "core/text.hpp"
#include "engine/preview_fields.hpp"
#include "engine/shown_value.hpp"
#include "formats/sdc/field_writer.hpp"

namespace penstock {
namespace {

constexpr auto role_names = std::to_array<std::string_view>({"source", "processor", "destination"});
constexpr auto outcome_names =
    std::to_array<std::string_view>({"passed", "filtered", "skippedByTables", "skippedByCondition", "failed"});
constexpr auto end_names = std::to_array<std::string_view>({"limit", "ended", "timedOut", "failed"});

/// A preview is some hundred times the size of its records, so it is written in one pass and handed on in pieces.
class PreviewWriter {
 public:
  PreviewWriter(SdcFields sdc, const TextSink& sink) : sdc_(sdc), sink_(sink) {}

  void write(std::string_view pipeline, const Preview& preview) {
    raw(R"({"id":)").string(pipeline).raw(R"(,"sources":)").array(preview.sources, &PreviewWriter::write_source);
    raw("}").flush();
  }

 private:
  static constexpr std::size_t piece_bytes = std::size_t{128} << 10;

  void write_source(const SourcePreview& source) {
    raw(R"({"id":)").string(source.source->id);
    raw(R"(,"end":)").string(end_names[static_cast<std::size_t>(source.end)]);
    raw(R"(,"error":)").write_error(source.error);
    raw(R"(,"records":)").array(source.traces, &PreviewWriter::write_trace).raw("}");
  }

  void write_trace(const Trace& trace) {
    values_ = trace.values;
    raw(R"({"place":)").string(redact(trace.place));
    raw(R"(,"steps":)").array(trace.visits, &PreviewWriter::write_visit).raw("}");
  }

  void write_visit(const Visit& visit) {
    raw(R"({"id":)").string(visit.component->id).raw(R"(,"fullId":)").string(visit.component->full_id);
    raw(R"(,"role":)").string(role_names[static_cast<std::size_t>(visit.role)]);
    raw(R"(,"plugin":)").string(visit.component->plugin).raw(R"(,"from":)");
    visit.from.empty() ? raw("null") : string(visit.from);
    raw(R"(,"outcome":)").string(outcome_names[static_cast<std::size_t>(visit.outcome)]);
    raw(R"(,"input":{)").write_record(visit.input, visit.input);
    raw(R"(},"outputs":)").array(visit.outputs, [&](PreviewWriter& /*self*/, const Visit::Output& output) {
      const Record& input = visit.role == Visit::Role::source ? output.record : visit.input;
      raw(R"({"name":)").string(output.name).raw(",").write_record(input, output.record);
      raw("}");
    });
    raw(R"(,"bytes":)").write_bytes(visit);
    raw(R"(,"error":)").write_error(visit.error);
    raw("}");
  }

  /// The members that describe `record`, marked by how it differs from `input`.
  void write_record(const Record& input, const Record& record) {
    raw(R"("operation":)").string(operation_label(record));
    raw(R"(,"fields":)").array(compare_records(input, record, *values_), &PreviewWriter::write_field);
  }

  void write_field(const FieldChange& field) {
    raw(R"({"part":")").raw(name_of(field.part)).raw(R"(","path":)").text(field.path);
    raw(R"(,"change":")").raw(name_of(field.change)).raw(R"(","value":)").write_value(field.now);
    raw(R"(,"old":)").write_value(field.change == Change::none ? Value::missing() : field.old);
    raw(R"(,"attributes":)").array(field.attributes, &PreviewWriter::write_attribute).raw("}");
    if (out_.size() >= piece_bytes) flush();
  }

  void write_attribute(const AttributeChange& attribute) {
    const Change change = attribute.change();
    raw(R"({"name":)").text(attribute.name).raw(R"(,"change":")").raw(name_of(change));
    raw(R"(","value":)").text(attribute.now);
    raw(R"(,"old":)").text(change == Change::none ? std::nullopt : attribute.old).raw("}");
  }

  /// A list or map with members has only its type here, since the members follow as fields of their own.
  void write_value(Value value) {
    if (value.is(Type::missing)) return out_.append("null");
    raw(R"({"kind":")").raw(name_of(value.type())).raw(R"(","type":)").string(type_label(value, *values_));
    raw(R"(,"text":)");
    const bool has_text = !has_members(value) && !value.is(Type::null) && !value.is(Type::unknown);
    has_text ? text(plain_text(value, *values_)) : raw("null");
    raw(R"(,"sdc":)");
    if (sdc_ == SdcFields::null || has_members(value) || !write_sdc_field(value)) raw("null");
    raw("}");
  }

  /// `sdc` has small integers and times as JSON numbers, which are put in quotes. False if it cannot hold the value.
  bool write_sdc_field(Value value) {
    const Result<Value> safe = without_secrets(value, *values_);
    scratch_.clear();
    if (!safe.ok() || !sdc_writer_.write(*safe, *values_, scratch_).ok()) return false;
    constexpr std::string_view member = R"("value":)";
    const std::string_view field = scratch_.view();
    const std::size_t start = field.find(member) + member.size();
    const std::size_t end = field.find_first_not_of("-0123456789", start);
    const std::string_view quote = end == start ? "" : "\"";
    raw(field.substr(0, start)).raw(quote).raw(field.substr(start, end - start)).raw(quote).raw(field.substr(end));
    return true;
  }

  void write_bytes(const Visit& visit) {
    if (visit.role != Visit::Role::destination || visit.error) return out_.append("null");
    const std::string safe = hide_registered_secrets(visit.bytes);
    raw(R"({"size":)").string(std::to_string(visit.bytes.size())).raw(R"(,"text":)");
    is_utf8(safe) ? string(safe) : raw("null");
    raw(R"(,"base64":")");
    base64::encode(safe, out_);
    raw(R"("})");
  }

  void write_error(const std::optional<Error>& error) {
    if (!error) return out_.append("null");
    raw(R"({"message":)").string(redact(error->message)).raw(R"(,"remedy":)").string(redact(error->remedy)).raw("}");
  }

  PreviewWriter& array(const auto& items, const auto& write_item) {
    raw("[");
    for (const auto& item : items) std::invoke(write_item, raw(&item == items.data() ? "" : ","), item);
    return raw("]");
  }

  /// What a record holds, so with secrets hidden. Nothing is null.
  PreviewWriter& text(std::optional<std::string_view> content) {
    return content ? string(hide_registered_secrets(*content)) : raw("null");
  }

  PreviewWriter& string(std::string_view bytes) {
    is_utf8(bytes) ? append_json_string(out_, bytes) : append_json_string(out_, printable(bytes));
    return *this;
  }

  PreviewWriter& raw(std::string_view json) {
    out_.append(json);
    return *this;
  }

  void flush() {
    sink_(out_.view());
    out_.clear();
  }

  SdcFields sdc_;
  const TextSink& sink_;
  ValuePool* values_ = nullptr;  // Of the trace in work.
  sdc::FieldWriter sdc_writer_{{.paths = false}};
  Buffer scratch_;
  Buffer out_;
};

}  // namespace

void write_preview_json(std::string_view pipeline, const Preview& preview, SdcFields sdc, const TextSink& sink) {
  PreviewWriter(sdc, sink).write(pipeline, preview);
}

std::string preview_json(std::string_view pipeline, const Preview& preview, SdcFields sdc) {
  std::string json;
  write_preview_json(pipeline, preview, sdc, [&](std::string_view piece) { json += piece; });
  return json;
}

Result<std::string> field_json(Value value, ValuePool& values) {
  Buffer out;
  PENSTOCK_TRY(sdc::FieldWriter({.paths = false}).write(PENSTOCK_TRY(without_secrets(value, values)), values, out));
  return std::string(out.view());
}

}  // namespace penstock
