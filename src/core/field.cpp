#include "core/field.hpp"

#include <vector>

namespace penstock {

const Shape& Field::toggled(const Shape& shape, ValuePool& values) const {
  Plan& plan = plan_for(shape);
  if (plan.toggled != nullptr) return *plan.toggled;
  if (plan.index == Shape::absent) {
    plan.toggled = &values.shape_with(shape, name_);
  } else {
    std::vector<std::string_view> names(shape.names.begin(), shape.names.end());
    names.erase(names.begin() + static_cast<std::ptrdiff_t>(plan.index));
    plan.toggled = *values.shape(names);
  }
  return *plan.toggled;
}

Value Field::set(Value map, Value value, ValuePool& values) const {
  ValuePool::NewMap draft = values.copy_map(map, 1);
  set_in(draft, value, values);
  return draft.map;
}

Value Field::erase(Value map, ValuePool& values) const {
  const std::size_t index = index_in(map.shape());
  if (index == Shape::absent) return map;
  const auto [edited, slots] = values.new_map(toggled(map.shape(), values));
  std::ranges::copy(map.items().first(index), slots.begin());
  std::ranges::copy(map.items().subspan(index + 1), slots.subspan(index).begin());
  return edited.annotated(map.annotation());
}

}  // namespace penstock
