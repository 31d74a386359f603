#include "engine/step_guard.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/text.hpp"
#include "expr/coercion.hpp"

namespace penstock {

StepGuard::StepGuard(const StepPlan& plan) : condition_(plan.condition) {
  for (const std::string& table : plan.tables) {
    if (table.find_first_of("*?[\\") == std::string::npos && std::ranges::all_of(table, is_ascii)) {
      plain_names_.insert(to_lower(table));
    } else {
      patterns_.push_back(table);
    }
  }
}

Result<bool> StepGuard::admits(expr::Scope scope) {
  if (!admits_table(scope.record)) return false;
  if (!condition_) return true;
  const auto test = [&]() -> Result<bool> {
    const Value result = PENSTOCK_TRY(condition_->evaluate(scope));
    if (result.is(Type::boolean)) return result.boolean();
    if (result.is(Type::unknown)) return scope.unknown_field("that it reads");
    const Result<bool> word = SettingType<bool>::parse(PENSTOCK_TRY(expr::to_text(result, scope.values)));
    if (!word.ok()) return record_error("its output is not true or false", "white space and newlines count too");
    return *word;
  };
  Result<bool> holds = test();
  if (!holds.ok()) return holds.error().within("condition " + quoted(condition_->text()));
  return holds;
}

bool StepGuard::admits_table(const Record& record) {
  if (plain_names_.empty() && patterns_.empty()) return true;
  name_.clear();
  if (record.table != nullptr) {
    for (const std::string& part : record.table->qualified_name) name_.append(name_.empty() ? "" : ".").append(part);
  } else if (const Value name = record.metadata.is(Type::map) ? collection_.get(record.metadata) : Value();
             name.is(Type::text)) {
    name_ = name.chars();
  }
  if (name_ == last_name_) return last_verdict_;
  last_name_ = name_;
  constexpr std::size_t max_verdicts = 16384;
  if (verdicts_.size() == max_verdicts) verdicts_.clear();
  const auto [verdict, is_new] = verdicts_.try_emplace(name_);
  if (is_new) verdict->second = is_listed(name_);
  return last_verdict_ = verdict->second;
}

// `orders` names `public.orders` too. Letter case does not count: a step that masks must not be missed for it.
bool StepGuard::is_listed(const std::string& name) const {
  if (name.empty()) return false;
  const auto matches = [&](const std::string& pattern) {
    return pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0 ||
           fnmatch(("*." + pattern).c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  };
  if (std::ranges::any_of(patterns_, matches)) return true;
  // Some other letters are ASCII ones but for their case.
  if (!std::ranges::all_of(name, is_ascii)) return std::ranges::any_of(plain_names_, matches);
  for (std::size_t start = 0, dot = 0; dot != std::string::npos; start = dot + 1) {
    if (plain_names_.contains(to_lower(std::string_view(name).substr(start)))) return true;
    dot = name.find('.', start);
  }
  return false;
}

}  // namespace penstock
