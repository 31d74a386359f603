#include <algorithm>

#include "expr/coercion.hpp"
#include "plugin/processor.hpp"

namespace penstock {
namespace {

using expr::Expression;

constexpr std::string_view default_output = "default";

enum class Verdict : std::uint8_t { no, yes, undecided };

Status require_one_expression(const Expression& condition) {
  if (condition.text().starts_with("${") && !condition.program().joins_text) return {};
  return config_error("this is text, so it would never be true", "put the whole condition in one ${ }");
}

/// The update as it looks to an output that the row leaves.
Record as_delete(Record update, ValuePool& values) {
  update.operation = Operation::remove;
  update.after = Value();
  if (!update.key.is(Type::map) || !update.before.is(Type::map)) return update;
  // That output knows the row by its old key.
  const auto [old_key, slots] = values.copy_map(update.key, 0);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const Value old = update.before.find(old_key.shape().names[index]);
    if (!old.is(Type::missing) && !old.is(Type::unknown) && !old.is(Type::null)) slots[index] = old;
  }
  update.key = old_key;
  return update;
}

/// The update as it looks to an output that the row enters, which needs every column.
Result<Record> as_create(Record update, expr::Scope& scope) {
  update.operation = Operation::create;
  const Value before = std::exchange(update.before, Value());
  const auto is_unknown = [](Value column) { return column.is(Type::unknown); };
  if (!has_unknown_column(update.after)) return update;
  const auto [row, slots] = scope.values.copy_map(update.after, 0);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (!is_unknown(slots[index])) continue;
    const std::string_view name = row.shape().names[index];
    slots[index] = before.is(Type::map) ? before.find(name) : Value::missing();
    if (slots[index].is(Type::missing) || is_unknown(slots[index])) {
      return scope.unknown_field(name).within("the row enters an output, which needs all its columns");
    }
  }
  update.after = row;
  return update;
}

class Selector {
 public:
  static void describe(Spec<Selector>& spec) {
    spec.summary("Sends each record to every output whose condition holds, or else to `default`.");
    spec.details(
        "Each output stays a true copy of the rows that it selects: a keyed update that enters it arrives as a create, "
        "and one that left it, or may have, as a delete. A delete that cannot be decided goes to every output that it "
        "may concern. Null counts as false. See [Expressions](expressions.md#routing).");
    spec.setting("outputs.*", &Selector::conditions_, "The condition of the output with this name.")
        .required()
        .check(require_one_expression);
    spec.setting("events", &Selector::events_, "Only route: records are events, and none becomes a create or delete.");
    spec.check([](const Selector& selector, GivenSettings& given) {
      for (const auto& condition : selector.conditions_) {
        if (condition.names[0] != default_output) continue;
        given.refuse("outputs.default", config_error("`default` takes what no condition does", "remove it"));
      }
    });
    spec.example({.settings = R"({outputs: {large: "${total > 100}"}})",
                  .input = R"({"total":250})",
                  .output = R"({"payload":{"before":null,"after":{"total":250}}})",
                  .input_is_row = true});
  }

  [[nodiscard]] std::vector<std::string> outputs() const {
    std::vector<std::string> names;
    names.reserve(conditions_.size() + 1);
    for (const auto& condition : conditions_) names.push_back(condition.names[0]);
    names.emplace_back(default_output);
    return names;
  }
  [[nodiscard]] bool varies() const {
    return std::ranges::any_of(conditions_, [](const auto& condition) { return condition.value.program().varies; });
  }
  static SchemaPtr output_schema(const SchemaPtr& input) { return input; }

  void process(std::span<const Record> records, Step& step) {
    for (const Record& record : records) {
      if (const Status status = route(record, step); !status.ok()) [[unlikely]] {
        step.reject(record, status.error());
      }
    }
  }

 private:
  /// Decides everything before it emits anything, so a failed record has gone nowhere.
  Status route(const Record& record, Step& step) {
    expr::Scope scope = step.scope(record);
    const bool is_row = !events_ && !record.key.is(Type::null);
    PENSTOCK_TRY(record.operation == Operation::remove ? judge_old_row(scope, is_row, now_) : judge(scope, now_));
    if (!is_row || record.operation != Operation::update) {
      for (std::size_t output = 0; output < now_.size(); ++output) {
        if (now_[output] != Verdict::no) step.emit(record, output);
      }
      return {};
    }

    PENSTOCK_TRY(judge_old_row(scope, is_row, then_));
    std::optional<Record> create;
    for (std::size_t output = 0; output < now_.size() && !create; ++output) {
      if (now_[output] == Verdict::yes && then_[output] == Verdict::no) create = PENSTOCK_TRY(as_create(record, scope));
    }
    for (std::size_t output = 0; output < now_.size(); ++output) {
      if (now_[output] == Verdict::yes) {
        step.emit(then_[output] == Verdict::no ? *create : record, output);
      } else if (then_[output] != Verdict::no) {
        step.emit(as_delete(record, scope.values), output);
      }
    }
    return {};
  }

  /// A column that the old image lacks is unknown, and without that image the key's columns are all there is.
  Status judge_old_row(expr::Scope& scope, bool is_row, std::vector<Verdict>& verdicts) {
    const Record& record = scope.record;
    scope.is_before = true;
    scope.is_partial = is_row || record.before.is(Type::null);
    scope.image = record.before.is(Type::null) && record.key.is(Type::map) ? record.key : record.before;
    return judge(scope, verdicts);
  }

  Status judge(expr::Scope& scope, std::vector<Verdict>& verdicts) {
    verdicts.clear();
    Verdict by_default = Verdict::yes;
    for (const auto& condition : conditions_) {
      const Result<bool> holds = test(condition.value, scope);
      // An old row on which the condition fails must not hold up the change that mends or removes it.
      if (!holds.ok() && !(scope.is_before && (scope.is_partial || scope.met_unknown))) [[unlikely]] {
        return holds.error().within("output " + quoted(condition.names[0]) + " = " + quoted(condition.value.text()));
      }
      const Verdict verdict = verdicts.emplace_back(!holds.ok() ? Verdict::undecided
                                                    : *holds    ? Verdict::yes
                                                                : Verdict::no);
      if (verdict == Verdict::yes) by_default = Verdict::no;
      if (verdict == Verdict::undecided && by_default == Verdict::yes) by_default = Verdict::undecided;
    }
    verdicts.push_back(by_default);
    return {};
  }

  static Result<bool> test(const Expression& condition, expr::Scope& scope) {
    const Value result = PENSTOCK_TRY(condition.evaluate(scope));
    if (result.is(Type::unknown)) return scope.unknown_field("that it reads");
    return expr::to_boolean(result);
  }

  std::vector<Named<Expression>> conditions_;
  bool events_ = false;
  // A verdict for each output, `default` last: on the row as it is, and as it was.
  std::vector<Verdict> now_;
  std::vector<Verdict> then_;
};
PENSTOCK_PROCESSOR("selector", Selector);

}  // namespace
}  // namespace penstock
