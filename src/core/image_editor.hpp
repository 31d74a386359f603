#pragma once

#include <cstddef>
#include <map>

#include "core/field_path.hpp"

namespace penstock {

/// Makes many edits to one image for the price of one copy of each large container that they touch.
///
/// Such a copy is a draft: only the image refers to it, so it is edited in place. A container that is read from the
/// image may therefore change with the next `set`, unless it is given to that `set`.
class ImageEditor {
 public:
  /// Keeps `image` up to date. `spare` is how many fields are likely to be added.
  ImageEditor(Value& image, std::size_t spare, ValuePool& values) : image_(image), spare_(spare), values_(values) {}

  /// As `FieldPath::set`. A failure changes nothing.
  Status set(const FieldPath& path, Value value) {
    if (value.is(Type::map) || value.is(Type::list)) give_up_drafts_in(value);
    const auto steps = path.steps();
    if (steps.size() != 1 || !image_.is(Type::map)) return set_anywhere(path, value);
    const FieldPath::Step& step = steps.front();
    const std::size_t size = image_.items().size();
    if (step.index >= size) return set_anywhere(path, value);
    const std::size_t place = step.index ? *step.index : step.field.index_in(image_.shape());
    if (size >= top_.room) top_ = copy(image_, size + spare_ + 1);
    if (place < size) {
      top_.slots[place] = value;
    } else {
      image_ = with_new_field(image_, top_.slots, step.field, value);
    }
    return {};
  }

 private:
  struct Draft {
    Value* slots = nullptr;
    std::size_t room = 0;
  };

  Status set_anywhere(const FieldPath& path, Value value);
  Result<Value> set_below(Value container, const FieldPath& path, std::size_t depth, Value value);
  /// The items of `container`, which is first replaced by a copy unless it is a draft with room for `size` of them.
  Value* writable(Value& container, std::size_t size, bool is_top);
  Draft copy(Value& container, std::size_t room) {
    if (!container.is(Type::map)) return copy_list(container, room);
    const auto [map, slots] = values_.copy_map(container, room - container.items().size());
    container = map;
    return {slots.data(), room};
  }
  /// `map` must be a draft with room for it.
  Value with_new_field(Value map, Value* slots, const Field& field, Value value) {
    ValuePool::NewMap draft{map, {slots, map.items().size()}};
    field.set_in(draft, value, values_);
    return draft.map;
  }
  Draft copy_list(Value& list, std::size_t room);
  /// Once a value is stored a second time, nothing in it may change any more.
  void give_up_drafts_in(Value container);

  Value& image_;
  std::size_t spare_;
  ValuePool& values_;
  Draft top_;
  std::map<const Value*, Draft> nested_;  // By the address of their items.
};

}  // namespace penstock
