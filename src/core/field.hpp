#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/value_pool.hpp"

namespace penstock {

/// One field name, which remembers where it stands in the shapes that it met last.
///
/// That memory makes it a tool for one thread at a time, even when const. Edits return a new map and leave
/// the old one whole. Every `map` argument must be a map of `values`.
class Field {
 public:
  explicit Field(std::string_view name) : name_(name) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  void set_name(std::string_view name) {
    name_ = name;
    for (Plan& plan : plans_) plan.shape_id = 0;
  }

  /// The field's place in `shape`, or `Shape::absent`.
  [[nodiscard]] std::size_t index_in(const Shape& shape) const { return plan_for(shape).index; }

  [[nodiscard]] Value get(Value map) const {
    const std::size_t index = index_in(map.shape());
    return index == Shape::absent ? Value::missing() : map.items()[index];
  }

  /// A new field goes last.
  [[nodiscard]] Value set(Value map, Value value, ValuePool& values) const;
  /// Edits a map from `ValuePool::copy_map` in place. It must have room if the field is new.
  void set_in(ValuePool::NewMap& draft, Value value, ValuePool& values) const {
    const std::size_t index = index_in(draft.map.shape());
    if (index == Shape::absent) ValuePool::reshape(draft, toggled(draft.map.shape(), values));
    (index == Shape::absent ? draft.slots.back() : draft.slots[index]) = value;
  }
  [[nodiscard]] Value erase(Value map, ValuePool& values) const;

 private:
  struct Plan {
    std::uint64_t shape_id = 0;
    std::size_t index = Shape::absent;
    const Shape* toggled = nullptr;  // With the field if this shape lacks it, and the other way round.
  };

  Plan& plan_for(const Shape& shape) const {
    Plan& plan = plans_[shape.id % plans_.size()];
    if (plan.shape_id != shape.id) [[unlikely]] {
      plan = {shape.id, shape.index_of(name_)};
    }
    return plan;
  }
  const Shape& toggled(const Shape& shape, ValuePool& values) const;

  std::string name_;
  mutable std::array<Plan, 8> plans_;
};

}  // namespace penstock
