#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expression.hpp"

namespace penstock::expr {

/// A field path that may stand for many fields: `/*` is any name and `[*]` any index; within a name, `*` is one or more
/// word characters and `?` is one; and `[${condition}]` after a step keeps the fields for which that holds.
/// For one thread at a time.
class FieldSelector {
 public:
  using Visit = std::function<Status(const FieldPath&)>;

  static Result<FieldSelector> parse(std::string_view text);
  /// Just the column of this name, whatever is in it.
  static FieldSelector of_column(std::string_view name);

  /// The one path that it names, if it has no wildcard or condition. Only such a field need not exist.
  [[nodiscard]] const std::optional<FieldPath>& plain() const { return plain_; }
  /// Visits the fields of `scope.image` that match, in order. `visit` may replace the field that it is given.
  Status for_each(Scope& scope, const Visit& visit) const;

  /// Whether it can name this column or something inside it.
  [[nodiscard]] bool may_touch(std::string_view column) const;
  [[nodiscard]] std::size_t depth() const { return steps_.size(); }
  [[nodiscard]] bool has_condition() const;
  [[nodiscard]] bool varies() const;

 private:
  struct Step {
    FieldPath::Step exact;
    bool is_pattern = false;
    std::optional<Expression> condition;

    // The places whose names match, in the shape that came last.
    mutable std::uint64_t shape_id = 0;
    mutable std::vector<std::size_t> matches;

    [[nodiscard]] bool matches_name(std::string_view name) const;
    [[nodiscard]] std::span<const std::size_t> matches_in(const Shape& shape) const;
  };

  /// Goes through the members of `container` that the next step names. `path_` leads to `container`.
  Status walk(Value container, Scope& scope, const Visit& visit) const;
  /// `path_` leads to `child`.
  Status enter(Value child, Scope& scope, const Visit& visit) const;

  std::vector<Step> steps_;
  std::optional<FieldPath> plain_;
  mutable FieldPath path_;
};

}  // namespace penstock::expr
