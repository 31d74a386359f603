#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/field.hpp"
#include "expr/expression.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

/// A step's `tables` and `condition`, which say whether it runs on a record. For one thread at a time.
class StepGuard {
 public:
  explicit StepGuard(const StepPlan& plan) : tables_(plan.tables), condition_(plan.condition) {}

  Result<bool> admits(expr::Scope scope);
  bool admits_table(const Record& record);

 private:
  std::vector<std::string> tables_;
  std::optional<expr::Compiled> condition_;
  Field collection_{metadata_key::collection};
  std::string name_;
  // Records come in runs of one table.
  std::optional<std::string> last_name_;
  bool last_verdict_ = false;
};

}  // namespace penstock
