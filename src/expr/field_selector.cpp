#include "expr/field_selector.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "expr/coercion.hpp"

namespace penstock::expr {
namespace {

/// The condition ends at the first `}]` that leaves it whole, since its strings may hold those characters too.
Result<Expression> take_condition(std::string_view& rest) {
  constexpr int max_tries = 16;
  std::size_t end = 0;
  Error error = config_error("a condition is written [${...}]");
  for (int tries = 0; tries < max_tries && (end = rest.find("}]", end + 1)) != std::string_view::npos; ++tries) {
    Result<Expression> condition = Expression::parse(rest.substr(1, end));
    if (condition.ok()) {
      rest.remove_prefix(end + 2);
      return condition;
    }
    error = config_error(condition.error().message, condition.error().remedy);
  }
  return error;
}

}  // namespace

FieldSelector FieldSelector::of_column(std::string_view name) {
  FieldSelector selector;
  selector.steps_.push_back({{Field(name)}});
  selector.plain_.emplace().push({Field(name)});
  return selector;
}

Result<FieldSelector> FieldSelector::parse(std::string_view text) {
  FieldSelector selector;
  std::vector<Step>& steps = selector.steps_;
  const auto take_step = [&](std::string_view& rest) -> Status {
    if (steps.size() == limits().nesting) return config_error("it is over limits.nesting");
    if (rest.starts_with("[${") && !steps.empty() && !steps.back().condition) {
      steps.back().condition = PENSTOCK_TRY(take_condition(rest));
    } else if (consume_prefix(rest, "[*]")) {
      steps.push_back({.exact = {.index = 0}, .is_pattern = true});
    } else {
      const bool is_quoted = rest.starts_with("/'") || rest.starts_with("/\"");
      Step& step = steps.emplace_back(Step{PENSTOCK_TRY(FieldPath::take_step(rest))});
      step.is_pattern = !is_quoted && step.exact.field.name().find_first_of("*?") != std::string::npos;
    }
    return {};
  };
  for (std::string_view rest = text == "/" ? "" : text; !rest.empty();) {
    if (const Status status = take_step(rest); !status.ok())
      return status.error().within("invalid field path " + quoted(text));
  }
  if (std::ranges::none_of(steps, &Step::is_pattern) && !selector.has_condition()) {
    selector.plain_ = PENSTOCK_TRY(FieldPath::parse(text));
  }
  return selector;
}

bool FieldSelector::Step::matches_name(std::string_view name) const {
  const std::string& pattern = exact.field.name();
  if (!is_pattern) return name == pattern;
  if (pattern == "*") return true;
  // matched[n]: the pattern so far matches the first n bytes of the name.
  thread_local std::vector<bool> matched;
  matched.assign(name.size() + 1, false);
  matched[0] = true;
  for (const char wanted : pattern) {
    bool before = matched[0];
    matched[0] = false;
    for (std::size_t size = 1; size <= name.size(); ++size) {
      const bool fits = wanted == '*' || wanted == '?' ? is_ascii_word(name[size - 1]) : name[size - 1] == wanted;
      const bool now = fits && (before || (wanted == '*' && matched[size - 1]));
      before = matched[size];
      matched[size] = now;
    }
  }
  return matched.back();
}

std::span<const std::size_t> FieldSelector::Step::matches_in(const Shape& shape) const {
  if (std::exchange(shape_id, shape.id) == shape.id) return matches;
  matches.clear();
  for (std::size_t place = 0; place < shape.names.size(); ++place) {
    if (exact.index || matches_name(shape.names[place])) matches.push_back(place);
  }
  return matches;
}

Status FieldSelector::for_each(Scope& scope, const Visit& visit) const {
  if (plain_) return visit(*plain_);
  if (scope.image.is(Type::bytes))
    PENSTOCK_TRY(scope.peek(FieldPath({steps_.front().exact})));  // Says why it has none.
  while (!path_.steps().empty()) path_.pop();                     // Left by a failure.
  return walk(scope.image, scope, visit);
}

Status FieldSelector::walk(Value container, Scope& scope, const Visit& visit) const {
  const std::size_t depth = path_.steps().size();
  const Step& step = steps_[depth];
  if (!step.is_pattern) {
    const Value child = step.exact.get(container);
    if (child.is(Type::missing)) return {};
    path_.push(step.exact);
    PENSTOCK_TRY(enter(child, scope, visit));
  } else if (container.is(Type::map)) {
    path_.push({});
    for (const std::size_t place : step.matches_in(container.shape())) {
      path_.step(depth).field.set_name(container.shape().names[place]);
      path_.step(depth).index = place;
      PENSTOCK_TRY(enter(container.items()[place], scope, visit));
    }
  } else if (container.is(Type::list) && step.exact.index) {
    path_.push({});
    for (std::size_t place = 0; place < container.items().size(); ++place) {
      path_.step(depth).index = place;
      PENSTOCK_TRY(enter(container.items()[place], scope, visit));
    }
  } else {
    return {};
  }
  path_.pop();
  return {};
}

Status FieldSelector::enter(Value child, Scope& scope, const Visit& visit) const {
  const std::size_t depth = path_.steps().size();
  if (const std::optional<Expression>& condition = steps_[depth - 1].condition) {
    scope.candidate = &path_;
    const Value verdict = PENSTOCK_TRY(condition->evaluate(scope));
    // A field that is itself unknown has nothing to replace. Passing over any other could leave it unmasked.
    if (verdict.is(Type::unknown) && !child.is(Type::unknown))
      return scope.unknown_field("that the condition on " + path_.text() + " reads");
    if (verdict.is(Type::unknown) || !PENSTOCK_TRY(to_boolean(verdict))) return {};
  }
  return depth == steps_.size() ? visit(path_) : walk(child, scope, visit);
}

bool FieldSelector::may_touch(std::string_view column) const {
  return steps_.empty() || steps_.front().exact.index || steps_.front().matches_name(column);
}

bool FieldSelector::has_condition() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return step.condition.has_value(); });
}

bool FieldSelector::varies() const {
  return std::ranges::any_of(steps_,
                             [](const Step& step) { return step.condition && step.condition->program().varies; });
}

}  // namespace penstock::expr
