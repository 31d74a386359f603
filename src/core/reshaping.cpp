#include "core/reshaping.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace penstock {

std::size_t NameNumbers::add(std::string_view name) {
  const auto [entry, is_new] = numbers_.try_emplace(std::string(name), names_.size());
  if (is_new) names_.emplace_back(name);
  return entry->second;
}

std::size_t NameNumbers::find(std::string_view name) const {
  const auto entry = numbers_.find(name);
  return entry == numbers_.end() ? Shape::absent : entry->second;
}

Value FieldRemover::apply(Value map, ValuePool& values) {
  const Shape& shape = map.shape();
  Plan& plan = plans_[shape.id % plans_.size()];
  if (plan.shape_id != shape.id) plan = plan_for(shape, values);
  if (plan.result == &shape) return map;
  const auto [edited, slots] = values.new_map(*plan.result);
  std::ranges::transform(plan.kept, slots.begin(), [&](std::size_t place) { return map.items()[place]; });
  return edited.annotated(map.annotation());
}

FieldRemover::Plan FieldRemover::plan_for(const Shape& shape, ValuePool& values) {
  auto* const kept = values.arena().allocate<std::size_t>(shape.names.size());
  kept_names_.clear();
  for (std::size_t place = 0; place < shape.names.size(); ++place) {
    if (removes(shape.names[place])) continue;
    kept[kept_names_.size()] = place;
    kept_names_.push_back(shape.names[place]);
  }
  const bool keeps_all = kept_names_.size() == shape.names.size();
  return {shape.id, keeps_all ? &shape : *values.shape(kept_names_), {kept, kept_names_.size()}};
}

Result<Value> FieldRenamer::apply(Value map, ValuePool& values) {
  const Shape& shape = map.shape();
  Plan& plan = plans_[shape.id % plans_.size()];
  if (plan.shape_id != shape.id) {
    const Shape* const result = PENSTOCK_TRY(renamed(shape, values));
    plan = {shape.id, result};
  }
  return plan.result == &shape ? map : values.map(*plan.result, map.items()).annotated(map.annotation());
}

Result<const Shape*> FieldRenamer::renamed(const Shape& shape, ValuePool& values) {
  const std::span<const std::string> names = names_.names();
  places_.assign(names.size(), Shape::absent);
  for (std::size_t place = 0; place < shape.names.size(); ++place) {
    if (const std::size_t name = names_.find(shape.names[place]); name != Shape::absent) places_[name] = place;
  }
  new_names_.clear();
  for (const auto [from, to] : renamings_) {
    if (places_[from] == Shape::absent) continue;
    if (places_[to] != Shape::absent) {
      return record_error("cannot rename " + quoted(names[from]) + " to " + quoted(names[to]) +
                          ", which already exists");
    }
    std::swap(places_[from], places_[to]);
    if (new_names_.empty()) new_names_.assign(shape.names.begin(), shape.names.end());
    new_names_[places_[to]] = values.arena().copy(std::string_view(names[to]));
  }
  return new_names_.empty() ? &shape : values.shape(new_names_);
}

}  // namespace penstock
