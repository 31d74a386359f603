#include "core/field.hpp"

#include <vector>

#include "core/text.hpp"

namespace penstock {

const Shape& Field::toggled(const Shape& shape, ValuePool& values) const {
  Plan& plan = plan_for(shape);
  if (plan.toggled == nullptr) {
    std::vector<std::string_view> names(shape.names.begin(), shape.names.end());
    if (plan.index == Shape::absent) {
      names.push_back(values.arena().copy(name_));
    } else {
      names.erase(names.begin() + static_cast<std::ptrdiff_t>(plan.index));
    }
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

Result<Value> Field::rename(Value map, std::string_view new_name, ValuePool& values) const {
  const std::size_t index = index_in(map.shape());
  if (index == Shape::absent) return map;
  if (map.shape().index_of(new_name) != Shape::absent) {
    return record_error("cannot rename " + quoted(name_) + " to " + quoted(new_name) + ", which already exists");
  }
  const auto names = values.arena().copy(map.shape().names);
  names[index] = values.arena().copy(new_name);
  return values.map(**values.shape(names), map.items()).annotated(map.annotation());
}

}  // namespace penstock
