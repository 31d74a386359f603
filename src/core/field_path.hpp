#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"
#include "core/result.hpp"

namespace penstock {

/// A field of an image in StreamSets' notation, such as `/order/items[0]/'unit price'`.
/// For one thread at a time, like the Fields that it holds.
class FieldPath {
 public:
  /// `/name` or `[index]`. An index also picks a map's field by its place, and the name is then for show.
  struct Step {
    Field field{""};
    std::optional<std::size_t> index;

    /// Missing if `container` has no such member, or is no container.
    [[nodiscard]] Value get(Value container) const {
      if (!index) return container.is(Type::map) ? field.get(container) : Value::missing();
      const bool has_items = container.is(Type::list) || container.is(Type::map);
      return has_items && *index < container.items().size() ? container.items()[*index] : Value::missing();
    }
  };

  /// The root.
  FieldPath() = default;
  explicit FieldPath(std::vector<Step> steps) : steps_(std::move(steps)) {}
  static Result<FieldPath> parse(std::string_view text);
  /// Removes one step from the start of `rest`, which must not be empty.
  static Result<Step> take_step(std::string_view& rest);

  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  void push(Step step) { steps_.push_back(std::move(step)); }
  [[nodiscard]] Step& step(std::size_t depth) { return steps_[depth]; }
  void pop() { steps_.pop_back(); }
  /// Empty for the root.
  [[nodiscard]] std::string text() const;

  /// Missing if absent; unknown if it lies within an unknown value.
  [[nodiscard]] Value get(Value root) const {
    for (const Step& step : steps_) {
      if (root.is(Type::unknown)) return Value::unknown();
      root = step.get(root);
    }
    return root;
  }
  /// Gives the new root. The parent must exist; an index equal to a list's length appends.
  Result<Value> set(Value root, Value value, ValuePool& values) const;

 private:
  std::vector<Step> steps_;
};

/// Appends `/name`, quoted if it has any character but ASCII letters, digits and `_`. `quote` is ' or ".
void append_path_step(std::string& path, std::string_view name, char quote = '\'');

}  // namespace penstock
