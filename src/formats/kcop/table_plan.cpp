#include "formats/kcop/table_plan.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/text.hpp"

namespace penstock::kcop {
namespace {

using Absent = StencilCutter::Absent;
using Body = Flavour::Body;
using Source = Stencil::Source;

constexpr std::string_view before_segment = "before";

/// The columns of one side of a change, as they are named there.
struct Image {
  Source source = Source::after;
  RecordSchema record;
  std::vector<std::size_t> columns;  ///< One for each field.
  Absent absent_lob = Absent::refused;
};

std::string or_null(std::string_view type) { return fmt::format(R"([{},"null"])", type); }
std::string null_or(std::string_view type) { return fmt::format(R"(["null",{}])", type); }

void prefix_namespace(RecordSchema& record, std::string_view segment) {
  record.name_space = fmt::format("{}.{}", segment, record.name_space);
}

/// Fills in the stencils of a plan that has its table and codecs.
class Compiler {
 public:
  Compiler(TablePlan& plan, const Configuration& configuration) : plan_(plan), configuration_(configuration) {}

  Status compile_key() {
    const Flavour& flavour = configuration_.flavour;
    if (plan_.table.key.empty()) {
      if (flavour.body != Body::row || flavour.encoding != Encoding::binary) return {};
      return config_error(fmt::format("it has no key, which {} needs", flavour.class_name),
                          "give it a primary key or `key: true` in `attributes`, or choose another kcop.class");
    }
    const Image key = PENSTOCK_TRY(make_image("key", plan_.table.key));
    const WireSchema* const schema = PENSTOCK_TRY(publish(key.record));
    const bool is_only_hashed = flavour.encoding == Encoding::csv;
    if (is_only_hashed && plan_.route.partitions == 1) return {};
    StencilCutter cutter(is_only_hashed ? Encoding::json : flavour.encoding, configuration_.delimiters, schema);
    cut_image(cutter, key);
    (is_only_hashed ? plan_.partition_key : plan_.key) = std::move(cutter).finish();
    return {};
  }

  Status compile_values() {
    std::vector<std::size_t> all_columns(plan_.codecs.size());
    std::iota(all_columns.begin(), all_columns.end(), 0);
    const Image row = PENSTOCK_TRY(make_image("value", all_columns));
    before_ = derive(row, Source::before, configuration_.before_prefix);
    after_ = derive(row, Source::after, configuration_.after_prefix);
    switch (configuration_.flavour.body) {
      case Body::row: return compile_rows();
      case Body::audited_row: return compile_audited_rows();
      case Body::envelope: return compile_envelopes();
      case Body::flat: return compile_flat_objects();
      case Body::line: compile_lines();
    }
    return {};
  }

 private:
  /// The record as IBM generates it, and then as the rules have it.
  Result<Image> make_image(std::string_view part, const std::vector<std::size_t>& columns) const {
    const std::vector<std::string>& name = plan_.table.qualified_name;
    Image image{.record = {clean_name(name.back()), fmt::format("{}.SOURCEDB.{}", part, clean_name(name.front()))},
                .columns = columns};
    for (const std::size_t index : columns) {
      const Column& column = plan_.table.columns[index];
      const ColumnCodec& codec = plan_.codecs[index];
      const std::string type = codec.type_json(column.name);
      image.record.fields.push_back({.name = clean_name(column.name),
                                     .type = column.nullable ? or_null(type) : type,
                                     .column = column.name,
                                     .doc = "",
                                     .default_json = std::string(codec.default_json())});
    }
    PENSTOCK_TRY(configuration_.rules->apply(image.record));
    return image;
  }

  /// The log has no old value of a LOB. Where the two images may differ in type, it is null even if the column is not.
  [[nodiscard]] Image derive(Image image, Source source, const std::string& prefix) const {
    const Body body = configuration_.flavour.body;
    image.source = source;
    if (source == Source::before) image.absent_lob = body == Body::audited_row ? Absent::empty : Absent::null;
    bool is_loosened = false;
    for (const std::size_t index : image.columns) {
      FieldSchema& field = image.record.fields[index];
      field.name.insert(0, prefix);
      if (image.absent_lob == Absent::null && plan_.codecs[index].is_lob() && !plan_.table.columns[index].nullable) {
        field.type = or_null(field.type);
        is_loosened = true;
      }
    }
    if (is_loosened || !prefix.empty()) prefix_namespace(image.record, prefix.empty() ? before_segment : prefix);
    return image;
  }

  Status compile_rows() {
    StencilCutter cutter = new_cutter(PENSTOCK_TRY(publish(after_.record)));
    cut_image(cutter, after_);
    plan_.update = plan_.insert = std::move(cutter).finish();
    return {};
  }

  Status compile_audited_rows() {
    const auto cut = [&](const Image& image) -> Result<Stencil> {
      StencilCutter cutter = new_cutter(PENSTOCK_TRY(publish(with_audit_fields(image.record, R"("string")"))));
      cut_image(cutter, image);
      return end_with_audit_fields(std::move(cutter), /*are_nullable=*/false);
    };
    plan_.update = plan_.insert = PENSTOCK_TRY(cut(after_));
    plan_.remove = PENSTOCK_TRY(cut(before_));
    if (configuration_.updates_carry_before) plan_.before_update = plan_.remove;
    return {};
  }

  Status compile_envelopes() {
    RecordSchema& before = before_.record;
    const RecordSchema& after = after_.record;
    PENSTOCK_TRY(before.check_names());
    PENSTOCK_TRY(after.check_names());
    RecordSchema envelope{.name = configuration_.envelope_name, .is_error = after.is_error, .doc = after.doc};
    // Avro forbids defining a name twice.
    if (after != before && after.full_name() == before.full_name()) prefix_namespace(before, before_segment);
    const std::string after_type = after == before ? json_string(after.full_name()) : after.json();
    envelope.fields = {{.name = configuration_.before_field, .type = null_or(before.json()), .doc = after.doc},
                       {.name = configuration_.after_field, .type = null_or(after_type), .doc = after.doc}};
    const WireSchema* const schema = PENSTOCK_TRY(publish(with_audit_fields(envelope, null_or(R"("string")"))));

    cut_each_operation([&](bool has_before, bool has_after, std::string_view /*letter*/) {
      StencilCutter cutter = new_cutter(schema);
      cutter.constant(has_before ? second_branch : first_branch);
      if (has_before) cut_image(cutter, before_);
      cutter.constant(has_after ? second_branch : first_branch);
      if (has_after) cut_image(cutter, after_);
      return end_with_audit_fields(std::move(cutter), /*are_nullable=*/true);
    });
    return {};
  }

  Status compile_flat_objects() {
    RecordSchema flat{after_.record.name, after_.record.name_space};
    for (const Image* image : {&before_, &after_}) {
      for (const FieldSchema& field : image->record.fields) flat.fields.push_back({field.name});
    }
    PENSTOCK_TRY(with_audit_fields(flat, "").check_names());

    cut_each_operation([&](bool has_before, bool has_after, std::string_view /*letter*/) {
      StencilCutter cutter = new_cutter();
      if (has_before) cut_image(cutter, before_);
      if (has_after) cut_image(cutter, after_);
      return end_with_audit_fields(std::move(cutter), /*are_nullable=*/true);
    });
    return {};
  }

  void compile_lines() {
    cut_each_operation([&](bool has_before, bool has_after, std::string_view letter) {
      StencilCutter cutter = new_cutter();
      cutter.audit_field({AuditCode::timstamp}, /*is_nullable=*/false);
      cutter.audit_field({AuditCode::ccid}, /*is_nullable=*/false);
      cutter.constant(letter);
      cutter.audit_field({AuditCode::user}, /*is_nullable=*/false);
      const auto cut_side = [&](const Image& image, bool exists) {
        if (exists) return cut_image(cutter, image);
        for (std::size_t count = 0; count < image.columns.size(); ++count) cutter.constant(csv_null);
      };
      cut_side(before_, has_before);
      cut_side(after_, has_after);
      return std::move(cutter).finish();
    });
  }

  /// For the formats that put both images in one message.
  void cut_each_operation(auto cut) {
    plan_.insert = cut(/*has_before=*/false, /*has_after=*/true, "I");
    plan_.update = cut(configuration_.updates_carry_before, /*has_after=*/true, "U");
    plan_.remove = cut(/*has_before=*/true, /*has_after=*/false, "D");
  }

  [[nodiscard]] RecordSchema with_audit_fields(RecordSchema record, const std::string& type) const {
    for (const AuditField& field : configuration_.audit_fields) record.fields.push_back({field.name, type});
    return record;
  }

  /// Checks the record. Only binary Avro names its schema in a message.
  Result<const WireSchema*> publish(const RecordSchema& record) const {
    PENSTOCK_TRY(record.check_names());
    if (configuration_.flavour.encoding != Encoding::binary) return nullptr;
    return intern_schema({record.json(), record.full_name()});
  }

  [[nodiscard]] StencilCutter new_cutter(const WireSchema* schema = nullptr) const {
    return {configuration_.flavour.encoding, configuration_.delimiters, schema};
  }

  void cut_image(StencilCutter& cutter, const Image& image) const {
    for (std::size_t place = 0; place < image.columns.size(); ++place) {
      const std::size_t index = image.columns[place];
      const ColumnCodec& codec = plan_.codecs[index];
      cutter.column(image.record.fields[place].name, image.source, index, codec, plan_.table.columns[index].nullable,
                    codec.is_lob() ? image.absent_lob : Absent::refused);
    }
  }

  [[nodiscard]] Stencil end_with_audit_fields(StencilCutter cutter, bool are_nullable) const {
    for (const AuditField& field : configuration_.audit_fields) cutter.audit_field(field, are_nullable);
    return std::move(cutter).finish();
  }

  TablePlan& plan_;
  const Configuration& configuration_;
  Image before_;
  Image after_;
};

}  // namespace

Result<TablePlan> TablePlan::compile(TableSchema table, const Configuration& configuration) {
  TablePlan plan{.table = std::move(table)};
  for (const Column& column : plan.table.columns) plan.codecs.emplace_back(column.type, configuration.time_formats);
  plan.route = PENSTOCK_TRY(route_of(plan.table, configuration.routing));
  Compiler compiler(plan, configuration);
  PENSTOCK_TRY(compiler.compile_key());
  PENSTOCK_TRY(compiler.compile_values());
  return plan;
}

std::string label_of(const TableSchema& table) { return join(table.qualified_name, "."); }

}  // namespace penstock::kcop
