#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/annotation.hpp"
#include "core/arena.hpp"
#include "core/buffer.hpp"
#include "core/result.hpp"
#include "core/schema.hpp"
#include "core/shape.hpp"
#include "core/value.hpp"

namespace penstock {

/// Owns all that the values of one batch point to. Used by one thread at a time.
class ValuePool {
 public:
  /// A map whose values the caller is still to fill in.
  struct NewMap {
    Value map;
    std::span<Value> slots;
  };

  /// The bytes that a source read. Values may point into them, so they must not change until `reset`.
  Buffer& input() { return input_; }
  Arena& arena() { return arena_; }
  /// Emptied by each call: a place to build text before it is copied into the pool.
  Buffer& scratch() {
    scratch_.clear();
    return scratch_;
  }

  Value copy_text(std::string_view text) { return Value::of_text(arena_.copy(text)); }
  Value copy_bytes(std::string_view bytes) { return Value::of_bytes(arena_.copy(bytes)); }
  Value list(std::span<const Value> items) { return Value::of_list(arena_.copy(items)); }
  /// The decimal digits of `number`, owned by the pool.
  std::string_view digits(std::uint64_t number);

  /// Fails if a name repeats. The text of the names is not copied.
  Result<const Shape*> shape(std::span<const std::string_view> names) { return shapes_.intern(names, arena_); }
  /// Requires that `shape` lacks the name, which is copied.
  const Shape& shape_with(const Shape& shape, std::string_view name) {
    return shapes_.extend(shape, arena_.copy(name), arena_);
  }

  NewMap new_map(const Shape& shape, std::size_t spare = 0) {
    const std::size_t size = shape.names.size();
    const auto** header = arena_.allocate<const Shape*>(1 + (size + spare) * (sizeof(Value) / sizeof(void*)));
    *header = &shape;
    auto* slots = reinterpret_cast<Value*>(header + 1);
    return {Value(Type::map, size, slots), {slots, size}};
  }
  /// A copy of `map` that can take `spare` more fields in place, through `reshape`.
  NewMap copy_map(Value map, std::size_t spare) {
    const NewMap made = new_map(map.shape(), spare);
    std::ranges::copy(map.items(), made.slots.begin());
    return {made.map.annotated(map.annotation()), made.slots};
  }
  /// Gives a map from `copy_map`, which nothing else may refer to yet, a shape that fits its room.
  static void reshape(NewMap& draft, const Shape& shape) {
    reinterpret_cast<const Shape**>(draft.slots.data())[-1] = &shape;
    draft.slots = {draft.slots.data(), shape.names.size()};
    draft.map = Value(Type::map, draft.slots.size(), draft.slots.data()).annotated(draft.map.annotation());
  }
  /// Requires one value for each name of `shape`.
  Value map(const Shape& shape, std::span<const Value> values) {
    const NewMap made = new_map(shape);
    std::ranges::copy(values, made.slots.begin());
    return made.map;
  }
  /// Requires distinct names. Looks the shape up on each call.
  Value map(std::initializer_list<std::pair<std::string_view, Value>> fields);

  /// Copies the attributes and their text, unless the pool has an equal annotation already.
  Result<AnnotationId> annotate(const Annotation& annotation) { return annotations_.intern(annotation, arena_); }
  /// The reference holds until the next `annotate`.
  [[nodiscard]] const Annotation& annotation_of(Value value) const { return annotations_[value.annotation()]; }

  /// Keeps a schema alive for the records that point to it.
  const TableSchema* pin(SchemaPtr schema);
  [[nodiscard]] std::span<const SchemaPtr> pinned_schemas() const { return schemas_; }

  /// Invalidates every value, shape and annotation, and keeps an ordinary amount of memory for the next batch.
  void reset();
  /// Differs between any two pools and across a `reset`, so a cache can tell whether its pointers still hold.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  [[nodiscard]] std::size_t reserved_bytes() const { return input_.capacity() + arena_.reserved_bytes(); }

 private:
  static std::uint64_t next_generation();

  std::uint64_t generation_ = next_generation();
  Buffer input_;
  Buffer scratch_;
  Arena arena_;
  ShapeTable shapes_;
  AnnotationTable annotations_;
  std::vector<SchemaPtr> schemas_;
};

}  // namespace penstock
