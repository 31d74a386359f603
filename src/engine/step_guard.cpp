#include "engine/step_guard.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/text.hpp"
#include "expr/coercion.hpp"

namespace penstock {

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
  if (tables_.empty()) return true;
  name_.clear();
  if (record.table != nullptr) {
    for (const std::string& part : record.table->qualified_name) name_.append(name_.empty() ? "" : ".").append(part);
  } else if (const Value name = record.metadata.is(Type::map) ? collection_.get(record.metadata) : Value();
             name.is(Type::text)) {
    name_ = name.chars();
  }
  if (name_ == last_name_) return last_verdict_;
  last_name_ = name_;
  // `orders` names `public.orders` too. Letter case does not count: a step that masks must not be missed for it.
  return last_verdict_ = !name_.empty() && std::ranges::any_of(tables_, [&](const std::string& pattern) {
           return pattern == name_ || fnmatch(pattern.c_str(), name_.c_str(), FNM_CASEFOLD) == 0 ||
                  fnmatch(("*." + pattern).c_str(), name_.c_str(), FNM_CASEFOLD) == 0;
         });
}

}  // namespace penstock
