#pragma once

#include <optional>
#include <string>

#include "pipeline/columns/caster.hpp"

namespace penstock::mapping {

/// An attribute of an Expression, a Mapping or a target, as it runs. For one thread at a time; a copy is independent.
class ComputedColumn {
 public:
  /// With no expression, `attribute` is null. `original` is the column of the step's input that it is a plain copy
  /// of, if it may take that column's type.
  ComputedColumn(const std::string& component, columns::Attribute attribute, std::optional<std::string> original = {});

  [[nodiscard]] const columns::Attribute& attribute() const { return attribute_; }

  /// Whether a database's column passes with its own type and values, which the declared type may only come close to.
  [[nodiscard]] bool keeps(const Column& original) const;
  /// Gives a column that holds its expression's result the type that it ends with.
  void declare(Column& result) const;

  /// Its value for `scope.image`. Where that is the old image of a row that is known by its key, a value that cannot
  /// be had is unknown: a bad row must not hold up the change that mends or removes it.
  Result<Value> compute(expr::Scope& scope);
  /// The same for a value that needs no computing.
  Status convert(Value& value, expr::Scope& scope) {
    if (generation_ != scope.values.generation()) PENSTOCK_TRY(start_batch(scope.values));
    if (value.is(Type::unknown)) return {};
    const Status status = caster_.cast(value, scope.values);
    return status.ok() ? Status() : after_misfit(value, status.error(), scope);
  }

  [[nodiscard]] Error null_error() const;
  /// With the component and attribute named.
  [[nodiscard]] Error blame(const Error& cause) const { return cause.within(label_); }

 private:
  Status start_batch(ValuePool& values);
  bool keeps_original(const expr::Scope& scope);
  Result<Value> evaluate(expr::Scope& scope) const;
  Status after_misfit(Value& value, const Error& cause, const expr::Scope& scope) const;
  [[nodiscard]] bool may_be_unknown(const expr::Scope& scope) const {
    return scope.is_before && scope.is_partial && !attribute_.is_key;
  }

  std::string label_;
  columns::Attribute attribute_;
  columns::Caster caster_;
  std::optional<std::string> original_;
  std::uint64_t generation_ = 0;
  std::pair<std::uint64_t, const TableSchema*> last_table_;  // With its batch's generation.
  std::size_t last_place_ = 0;                               // Of the original in that table.
  bool keeps_last_ = false;
};

}  // namespace penstock::mapping
