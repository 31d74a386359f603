#include "expr/conversion.hpp"
#include "expr/function_binding.hpp"

namespace penstock::expr {
namespace {

struct TypeArgument {
  DeclaredType type;

  static Result<TypeArgument> parse(std::string_view text) { return TypeArgument{PENSTOCK_TRY(parse_sql_type(text))}; }
};

struct RoundingArgument {
  decimal::Rounding mode = decimal::Rounding::unnecessary;

  static Result<RoundingArgument> parse(std::string_view text) {
    return text.empty() ? RoundingArgument{} : RoundingArgument{PENSTOCK_TRY(decimal::parse_rounding(text))};
  }
};

DeclaredType named_type(std::span<const ArgumentType> arguments) {
  const std::optional<Value>& name = arguments[1].constant;
  const Result<DeclaredType> type = parse_sql_type(name && name->is(Type::text) ? name->chars() : "");
  return type.ok() ? *type : DeclaredType{};
}

void declare_sql_functions(Library& library) {
  library
      .add("sql:cast", "value, type, rounding?",
           "The value as a SQL type, which it then declares. Losing a digit, a character or a part of a time is an "
           "error "
           "unless `rounding` is `HALF_UP`, `HALF_EVEN`, `HALF_DOWN`, `UP`, `DOWN`, `CEILING` or `FLOOR`; a number "
           "that is too "
           "large always is. Times are read and written as ISO 8601, and are in UTC unless they have an offset.",
           [](Scope& scope, Value value, const TypeArgument& target, const RoundingArgument& rounding) {
             return convert(value, target.type, rounding.mode, scope.values);
           })
      .returns(named_type)
      .rounds()
      .example("${sql:cast('12.5', 'DECIMAL(12,2)')}", "12.50")
      .example("${sql:cast(price, 'DECIMAL(12,2)', 'HALF_UP')}", "-1.01", R"({"price":-1.005})")
      .example("${sql:cast('2024-05-01 23:30:00+02:00', 'DATE', 'DOWN')}", R"("2024-05-01")");
}
PENSTOCK_FUNCTIONS(expression, declare_sql_functions);

}  // namespace
}  // namespace penstock::expr
