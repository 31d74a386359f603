#include "formats/kcop/record_schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/text.hpp"
#include "formats/avro/schema.hpp"
#include "formats/kcop/encodings.hpp"

namespace penstock::kcop {
namespace {

std::string json_list(const auto& items, auto print) {
  std::vector<std::string> printed;
  std::ranges::transform(items, std::back_inserter(printed), print);
  return "[" + join(printed, ",") + "]";
}

class JsonObject {
 public:
  void add(std::string_view name, std::string_view json) {
    members_.push_back(fmt::format("{}:{}", json_string(name), json));
  }
  void add_doc(const std::optional<std::string>& doc) {
    if (doc) add("doc", json_string(*doc));
  }
  void add_aliases(const std::vector<std::string>& aliases) {
    if (!aliases.empty()) add("aliases", json_list(aliases, json_string));
  }
  void add_attributes(const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes) add(attribute.name, attribute.json);
  }

  [[nodiscard]] std::string text() const { return "{" + join(members_, ",") + "}"; }

 private:
  std::vector<std::string> members_;
};

std::string field_json(const FieldSchema& field) {
  JsonObject object;
  object.add("name", json_string(field.name));
  object.add("type", field.type);
  object.add_doc(field.doc);
  if (field.default_json) object.add("default", *field.default_json);
  object.add_aliases(field.aliases);
  object.add_attributes(field.attributes);
  return object.text();
}

}  // namespace

std::string RecordSchema::json() const {
  JsonObject object;
  object.add("type", json_string(is_error ? "error" : "record"));
  object.add("name", json_string(name));
  if (!name_space.empty()) object.add("namespace", json_string(name_space));
  object.add_doc(doc);
  object.add("fields", json_list(fields, field_json));
  object.add_attributes(attributes);
  object.add_aliases(aliases);
  return object.text();
}

Status RecordSchema::check_names() const {
  std::map<std::string_view, const FieldSchema*> by_name;
  for (const FieldSchema& field : fields) {
    if (by_name.emplace(field.name, &field).second) continue;
    return config_error(fmt::format("{} would have two fields named {}", full_name(), quoted(field.name)),
                        "rename a column with a _SET_NAME rule, or an audit field with CODE->name");
  }
  for (const FieldSchema& field : fields) {
    for (const std::string& alias : field.aliases) {
      const auto other = by_name.find(alias);
      if (other == by_name.end() || other->second == &field) continue;
      return config_error(fmt::format("in {}, the alias {} of {} is another field's name", full_name(), quoted(alias),
                                      quoted(field.name)),
                          "choose another alias");
    }
  }
  return {};
}

Status check_name(std::string_view name) {
  if (avro::is_legal_name(name)) return {};
  if (!name.empty() && std::ranges::all_of(name, is_ascii_word)) {
    return config_error(quoted(name) + " starts with a digit, which Avro forbids", fmt::format("write _{}", name));
  }
  return config_error(quoted(name) + " is no legal name", "use letters, digits and _, with no digit first");
}

Status check_record_name(std::string_view name) {
  constexpr std::array primitives{"null", "boolean", "int", "long", "float", "double", "bytes", "string"};
  if (std::ranges::find(primitives, name) == primitives.end()) return check_name(name);
  return config_error(quoted(name) + " is the name of one of Avro's own types", fmt::format("write _{}", name));
}

}  // namespace penstock::kcop
