#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/field.hpp"
#include "expr/expression.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

/// A step's `tables` and `condition`, which say whether it runs on a record. For one thread at a time.
class StepGuard {
 public:
  explicit StepGuard(const StepPlan& plan);

  Result<bool> admits(expr::Scope scope);
  bool admits_table(const Record& record);

 private:
  [[nodiscard]] bool is_listed(const std::string& name) const;

  std::unordered_set<std::string> plain_names_;  // ASCII with no wildcards, in lower case.
  std::vector<std::string> patterns_;
  std::optional<expr::Compiled> condition_;
  Field collection_{metadata_key::collection};
  std::string name_;
  std::unordered_map<std::string, bool> verdicts_;
  // Records often come in runs of one table.
  std::optional<std::string> last_name_;
  bool last_verdict_ = false;
};

}  // namespace penstock
