#include "processors/javascript/services.hpp"

#include <map>

#include "core/decimal.hpp"
#include "core/field_path.hpp"
#include "core/json_writer.hpp"
#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock::javascript {
namespace {

/// A JSON list of names and indexes.
Result<std::string> steps_of(std::string_view text) {
  const FieldPath path = PENSTOCK_TRY(FieldPath::parse(text));
  std::vector<Value> steps;
  for (const FieldPath::Step& step : path.steps()) {
    steps.push_back(step.index ? Value::of_unsigned(*step.index) : Value::of_text(step.field.name()));
  }
  return to_json(Value::of_list(steps));
}

Result<std::string_view> spelling_of(std::string_view text, Arena& arena) {
  if (const auto spelling = decimal::from_text(text, arena)) return *spelling;
  return record_error("a Decimal needs a finite number, or the text of one");
}

Result<std::string_view> calculate(std::string_view name, std::span<const std::string, 3> arguments, Arena& arena) {
  static const std::map<std::string_view, decltype(&decimal::add)> operations{{"add", decimal::add},
                                                                              {"subtract", decimal::subtract},
                                                                              {"multiply", decimal::multiply},
                                                                              {"divide", decimal::divide},
                                                                              {"remainder", decimal::remainder}};
  const std::string_view left = PENSTOCK_TRY(spelling_of(arguments[0], arena));
  if (name == "decimal") return left;
  if (name == "round") {
    const std::optional<std::int32_t> scale = parse_number<std::int32_t>(arguments[1]);
    if (!scale) return record_error("a scale must be a whole number");
    return decimal::rescale(left, *scale, PENSTOCK_TRY(decimal::parse_rounding(arguments[2])), arena);
  }
  const std::string_view right = PENSTOCK_TRY(spelling_of(arguments[1], arena));
  if (name != "compare") return operations.at(name)(left, right, arena);
  const std::strong_ordering order = decimal::compare(left, right);
  return std::string_view(std::is_lt(order) ? "-1" : std::is_gt(order) ? "1" : "0");
}

}  // namespace

Result<std::string> call_service(std::string_view name, std::span<const std::string, 3> arguments) {
  if (name == "path") return steps_of(arguments[0]);
  static Arena arena;
  arena.reset();
  return std::string(PENSTOCK_TRY(calculate(name, arguments, arena)));
}

}  // namespace penstock::javascript
