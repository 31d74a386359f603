#pragma once

#include <string_view>

#include "expr/function_binding.hpp"
#include "expr/go_template/print.hpp"

namespace penstock::expr {
namespace go {
/// A parameter that takes any value as a template prints it, and so refuses null. It need not be UTF-8.
struct Printed : std::string_view {};
}  // namespace go

template <>
struct binding::Parameter<go::Printed> {
  static Function::Parameter describe() { return {.type = "text"}; }
  static Result<go::Printed> from(Value value, Scope& scope, Prepared& /*slot*/) {
    return go::Printed{PENSTOCK_TRY(go::printed(value, scope))};
  }
};

}  // namespace penstock::expr
