#include "core/image_editor.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock {
namespace {

/// Copying fewer items for each edit is cheaper than keeping track of a draft.
constexpr std::size_t min_draft_items = 32;

Error not_a_container(Value found, std::span<const FieldPath::Step> steps, std::size_t depth) {
  const std::string parent = FieldPath({steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(depth)}).text();
  return record_error((parent.empty() ? "the image" : printable(parent)) + " is " + std::string(name_of(found.type())) +
                          ", not a " + (steps[depth].index ? "list" : "map"),
                      found.is_null_or_missing() ? "set it to emptyMap() or emptyList() first" : "");
}

}  // namespace

Status ImageEditor::set_anywhere(const FieldPath& path, Value value) {
  if (path.steps().empty()) top_ = {};
  image_ = PENSTOCK_TRY(set_below(image_, path, 0, value));
  return {};
}

Result<Value> ImageEditor::set_below(Value container, const FieldPath& path, std::size_t depth, Value value) {
  if (depth == path.steps().size()) return value;
  const FieldPath::Step& step = path.steps()[depth];
  const bool is_map = container.is(Type::map);
  if (!is_map && !(step.index && container.is(Type::list))) return not_a_container(container, path.steps(), depth);
  const std::size_t size = container.items().size();
  if (step.index > size || (step.index == size && is_map)) {
    return record_error("index " + std::to_string(*step.index) + " is past the end of " + describe_count(size, "item"));
  }
  const std::size_t place = step.index ? *step.index : step.field.index_in(container.shape());
  const bool adds = place >= size;
  const Value child =
      PENSTOCK_TRY(set_below(adds ? Value::missing() : container.items()[place], path, depth + 1, value));

  Value* const slots = writable(container, size + (adds ? 1 : 0), depth == 0);
  if (adds && is_map) return with_new_field(container, slots, step.field, child);
  slots[place] = child;
  return adds ? Value::of_list({slots, size + 1}).annotated(container.annotation()) : container;
}

Value* ImageEditor::writable(Value& container, std::size_t size, bool is_top) {
  if (is_top) {
    if (size > top_.room) top_ = copy(container, size + spare_);
    return top_.slots;
  }
  if (container.items().size() < min_draft_items) return copy(container, size).slots;
  const auto known = nested_.find(container.items().data());
  if (known != nested_.end() && size <= known->second.room) return known->second.slots;
  // One that has outgrown its draft is likely to go on growing.
  const Draft draft = copy(container, known != nested_.end() ? size * 2 : size);
  nested_.emplace(draft.slots, draft);
  return draft.slots;
}

ImageEditor::Draft ImageEditor::copy_list(Value& list, std::size_t room) {
  auto* const slots = values_.arena().allocate<Value>(room);
  list = Value::of_list({slots, std::ranges::copy(list.items(), slots).out}).annotated(list.annotation());
  return {slots, room};
}

void ImageEditor::give_up_drafts_in(Value container) {
  if (top_.slots == nullptr && nested_.empty()) return;
  const std::span<const Value> items = container.items();
  if (items.data() == top_.slots) top_ = {};
  if (items.size() >= min_draft_items) nested_.erase(items.data());
  for (const Value item : items) {
    if (item.is(Type::map) || item.is(Type::list)) give_up_drafts_in(item);
  }
}

}  // namespace penstock
