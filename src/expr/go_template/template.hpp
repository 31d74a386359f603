#pragma once

#include <string_view>

#include "expr/expression.hpp"

namespace penstock::expr {

/// Go's text/template, with the record as `.`. The result is text, or a boolean if the template is one action that
/// gives one. As for any Compiled, it is unknown if it needs an unknown field of a before image.
Status compile_go_template(std::string_view text, Program& program);

/// A setting that is a Go template.
struct Template : Compiled {
  static Result<Template> parse(std::string_view text) {
    return Template{PENSTOCK_TRY(compile(text, compile_go_template))};
  }
};

}  // namespace penstock::expr
