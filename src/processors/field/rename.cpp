#include "core/reshaping.hpp"
#include "plugin/processor.hpp"
#include "processors/edited_schema.hpp"
#include "processors/field/sibling_edits.hpp"

namespace penstock {

template <>
struct SettingType<Renaming> {
  static std::string name() { return "reference:name"; }
  static Result<Renaming> parse(std::string_view text) {
    const std::vector<std::string> sides = split(text, ':');
    if (sides.size() != 2 || trim(sides[1]).empty())
      return config_error(quoted(text) + " is not a field and its new name", "write it as in .Payload.After.old:new");
    Renaming renaming{PENSTOCK_TRY(Reference::parse(trim(sides[0]))), std::string(trim(sides[1]))};
    if (renaming.field.is_root()) return config_error(quoted(trim(sides[0])) + " is a fixed part of every record");
    return renaming;
  }
  static std::string print(const Renaming& renaming) { return renaming.field.text() + ":" + renaming.name; }
};

namespace {

struct FieldRename {
  std::vector<Renaming> mapping;
  std::vector<SiblingEdit<FieldRenamer>> edits;

  static void describe(Spec<FieldRename>& spec) {
    spec.summary("Renames fields, one after another.");
    spec.details(
        "A field keeps its place and its field attributes, and dots in the new name do not nest. A missing field is "
        "left alone, and a name that is taken is a record error.");
    spec.setting("mapping", &FieldRename::mapping, "Each field with its new name.").required();
    spec.check([](FieldRename& step, GivenSettings&) {
      for (const auto& [field, name] : step.mapping) edit_for(field, step.edits).add(field.path().back().name(), name);
    });
    spec.example({.settings = R"({mapping: ".Payload.After.nm:name"})",
                  .input = R"({"nm":"Ada","id":7})",
                  .output = R"({"payload":{"before":null,"after":{"name":"Ada","id":7}}})",
                  .input_is_row = true});
  }

  [[nodiscard]] bool renames_tables() const {
    return std::ranges::any_of(mapping,
                               [](const Renaming& each) { return each.field.root() == Reference::Root::metadata; });
  }
  [[nodiscard]] SchemaPtr output_schema(const SchemaPtr& input) const { return with_fields_renamed(input, mapping); }

  Status process(Record& record, ValuePool& values) {
    for (auto& edit : edits) PENSTOCK_TRY(edit.apply(record, values));
    return {};
  }
};
PENSTOCK_PROCESSOR("field.rename", FieldRename);

}  // namespace
}  // namespace penstock
