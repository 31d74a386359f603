#pragma once

#include <string>
#include <string_view>

#include "expr/go_template/template.hpp"
#include "plugin/setting_types.hpp"

namespace penstock {

/// Trimmed, and with environment variables replaced, like all of Conduit's settings.
template <>
struct SettingType<expr::Template> {
  static std::string name() { return "template"; }
  static Result<expr::Template> parse(std::string_view text) { return expr::Template::parse(text); }
  static std::string print(const expr::Template& value) { return value.text(); }
};

}  // namespace penstock
