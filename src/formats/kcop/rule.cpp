#include "formats/kcop/rule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/json_reader.hpp"
#include "core/json_writer.hpp"
#include "core/text.hpp"
#include "formats/kcop/encodings.hpp"

namespace penstock::kcop {
namespace {

using Scope = Rule::Scope;
using Target = Rule::Target;

struct Keyword {
  std::string_view spelling;
  Target target;
};

constexpr auto schema_keywords = std::to_array<Keyword>({{"NAME", Target::name},
                                                         {"NAMESPACE", Target::name_space},
                                                         {"DOC", Target::doc},
                                                         {"IS-ERROR", Target::is_error},
                                                         {"ALIAS-RP", Target::aliases},
                                                         {"ATTRIBUTE", Target::attributes}});
constexpr auto field_keywords =
    std::to_array<Keyword>({{"NAME", Target::name}, {"ALIAS-AP", Target::aliases}, {"ATTRIBUTE", Target::attributes}});

constexpr std::string_view schema_form =
    "MODIFY_SCHEMA_<namespace.name>_SET_<NAME|NAMESPACE|DOC|IS-ERROR|ALIAS-RP|ATTRIBUTE>";
constexpr std::string_view field_form = "MODIFY_FIELD_<namespace.name>$<column>_SET_<NAME|ALIAS-AP|ATTRIBUTE>";

Result<Rule> parse_key(std::string_view key) {
  constexpr std::string_view separator = "_SET_";
  Rule rule;
  if (consume_prefix(key, "MODIFY_FIELD_")) {
    rule.scope = Scope::field;
  } else if (!consume_prefix(key, "MODIFY_SCHEMA_")) {
    return config_error("a rule starts with MODIFY_SCHEMA_ or MODIFY_FIELD_",
                        fmt::format("write {} or {}", schema_form, field_form));
  }
  const bool is_field = rule.scope == Scope::field;
  const auto malformed = [&](std::string message) {
    return config_error(std::move(message), fmt::format("write {}", is_field ? field_form : schema_form));
  };

  // A column's name may hold both `_SET_` and `$`, but a keyword and a record's name hold neither.
  const std::size_t set = key.rfind(separator);
  if (set == std::string_view::npos) return malformed("the rule has no _SET_");
  const std::string_view subject = key.substr(0, set);
  const std::string_view spelling = key.substr(set + separator.size());
  const std::size_t dollar = subject.find('$');
  rule.record = subject.substr(0, dollar);
  if (dollar != std::string_view::npos) rule.field = subject.substr(dollar + 1);
  if (rule.record.empty()) return malformed("the rule names no schema");
  if (rule.field.empty() && (is_field || dollar != std::string_view::npos)) {
    return malformed("the rule names no column");
  }

  const auto keywords = is_field ? std::span<const Keyword>(field_keywords) : schema_keywords;
  const auto keyword = std::ranges::find(keywords, spelling, &Keyword::spelling);
  if (keyword == keywords.end()) return malformed("unknown keyword " + quoted(spelling));
  rule.target = keyword->target;
  if (!rule.field.empty() && (rule.target == Target::name_space || rule.target == Target::is_error)) {
    return malformed(fmt::format("a field has no {}", spelling));
  }
  return rule;
}

Status check_namespace(std::string_view name) {
  for (std::size_t dot = 0; (dot = name.find('.')) != std::string_view::npos; name.remove_prefix(dot + 1)) {
    PENSTOCK_TRY(check_name(name.substr(0, dot)));
  }
  return check_name(name);
}

Result<std::vector<std::string>> parse_aliases(std::string_view text) {
  std::vector<std::string> aliases;
  for (std::string& alias : split_list(text)) {
    PENSTOCK_TRY(check_name(alias));
    if (std::ranges::count(aliases, alias) == 0) aliases.push_back(std::move(alias));
  }
  if (aliases.empty()) return config_error("the rule names no alias", "write names joined by commas");
  return aliases;
}

Result<std::vector<Attribute>> parse_attributes(std::string_view text) {
  constexpr std::array reserved{"name", "namespace", "doc", "type", "fields", "isError", "default", "aliases", "order"};
  const std::string form = R"(write pairs such as "unit":"kg","since":2020,"public":true)";
  const std::string json = fmt::format("{{{}}}", text);
  ValuePool values;
  const Result<Value> pairs = JsonReader().read(json, values);
  if (!pairs.ok()) return config_error("the attributes cannot be read: " + pairs.error().message, form);
  if (pairs->items().empty()) return config_error("the rule names no attribute", form);

  std::vector<Attribute> attributes;
  for (const Value value : pairs->items()) {
    const std::string_view name = pairs->shape().names[attributes.size()];
    if (name.empty()) return config_error("an attribute's name is empty", form);
    if (std::ranges::find(reserved, name) != reserved.end()) {
      return config_error(quoted(name) + " is a reserved word", "choose another name for the attribute");
    }
    if (value.is(Type::null) || value.is(Type::list) || value.is(Type::map)) {
      return config_error("attribute " + quoted(name) + " must be a string, a number, true or false", form);
    }
    attributes.push_back({std::string(name), value.is(Type::text) ? json_string(value.chars()) : to_json(value)});
  }
  return attributes;
}

}  // namespace

Result<Rule> Rule::parse(const Property& property) {
  Rule rule = PENSTOCK_TRY(parse_key(property.key));
  rule.span = property.span;
  rule.text = property.value();
  switch (rule.target) {
    case Target::name: PENSTOCK_TRY(rule.field.empty() ? check_record_name(rule.text) : check_name(rule.text)); break;
    case Target::name_space: PENSTOCK_TRY(check_namespace(rule.text)); break;
    case Target::doc: rule.text = property.verbatim; break;
    case Target::is_error: rule.flag = PENSTOCK_TRY(property.flag()); break;
    case Target::aliases: rule.aliases = PENSTOCK_TRY(parse_aliases(rule.text)); break;
    case Target::attributes: rule.attributes = PENSTOCK_TRY(parse_attributes(rule.text)); break;
  }
  return rule;
}

}  // namespace penstock::kcop
