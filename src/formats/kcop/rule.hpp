#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/kcop/properties.hpp"
#include "formats/kcop/record_schema.hpp"

namespace penstock::kcop {

/// One line of IBM's schema modification language.
struct Rule {
  /// The key's head: `MODIFY_SCHEMA_` or `MODIFY_FIELD_`.
  enum class Scope : std::uint8_t { schema, field };
  enum class Target : std::uint8_t { name, name_space, doc, is_error, aliases, attributes };

  Scope scope = Scope::schema;
  Target target = Target::name;
  std::string record;  ///< The full name that it has before any rule.
  std::string field;   ///< Empty for a rule on the record itself.
  Span span;

  // The value, in the member that suits the target.
  std::string text;
  bool flag = false;
  std::vector<std::string> aliases;
  std::vector<Attribute> attributes;

  /// Errors show the right form.
  static Result<Rule> parse(const Property& property);
};

inline bool is_rule(const Property& property) { return property.key.starts_with("MODIFY_"); }

}  // namespace penstock::kcop
