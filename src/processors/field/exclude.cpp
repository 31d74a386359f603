#include "core/reshaping.hpp"
#include "plugin/processor.hpp"
#include "processors/edited_schema.hpp"
#include "processors/editing.hpp"
#include "processors/field/sibling_edits.hpp"

namespace penstock {
namespace {

Status require_removable(const std::vector<Reference>& fields) {
  for (const Reference& field : fields) {
    PENSTOCK_TRY(require_editable(field));
    if (field.root() == Reference::Root::operation) return config_error("a record must have an operation");
  }
  return {};
}

struct FieldExclude {
  std::vector<Reference> fields;
  std::vector<SiblingEdit<FieldRemover>> edits;

  static void describe(Spec<FieldExclude>& spec) {
    spec.summary("Removes fields.");
    spec.details(
        "A missing field is left alone. The key and an image become null, and the metadata empty. To keep a column "
        "from a destination, name it in both images, and in the key or the metadata if they have it too.");
    spec.setting("fields", &FieldExclude::fields, "The fields to remove.").required().check(require_removable);
    spec.check([](FieldExclude& step, GivenSettings&) {
      for (const Reference& field : step.fields) {
        FieldRemover& remover = edit_for(field, step.edits);
        if (!field.is_root()) remover.add(field.path().back().name());
      }
    });
    spec.example({.settings = "{fields: [.Payload.After.ssn, .Payload.Before.ssn]}",
                  .input = R"({"id":7,"ssn":"078-05-1120"})",
                  .output = R"({"payload":{"before":null,"after":{"id":7}}})",
                  .input_is_row = true});
  }

  [[nodiscard]] bool renames_tables() const { return std::ranges::any_of(fields, may_name_table); }
  [[nodiscard]] std::vector<Reference> hidden() const { return fields; }
  [[nodiscard]] SchemaPtr output_schema(const SchemaPtr& input) const { return with_fields_removed(input, fields); }

  Status process(Record& record, ValuePool& values) {
    for (auto& edit : edits)
      PENSTOCK_TRY(edit.first.is_root() ? edit.first.erase(record, values) : edit.apply(record, values));
    return {};
  }
};
PENSTOCK_PROCESSOR("field.exclude", FieldExclude);

}  // namespace
}  // namespace penstock
