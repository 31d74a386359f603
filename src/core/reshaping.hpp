#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/value_pool.hpp"

// Edits of any number of a map's names, for the price of one copy. Like a Field, each remembers the shapes that it met
// last, and so serves one thread at a time.
namespace penstock {

/// Numbers distinct names, from 0.
class NameNumbers {
 public:
  std::size_t add(std::string_view name);
  /// `Shape::absent` if it was not added.
  [[nodiscard]] std::size_t find(std::string_view name) const;
  [[nodiscard]] std::span<const std::string> names() const { return names_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> numbers_;
};

/// Passes over a field that is absent.
class FieldRemover {
 public:
  void add(std::string_view name) { unwanted_.add(name); }
  [[nodiscard]] bool removes(std::string_view name) const { return unwanted_.find(name) != Shape::absent; }
  Value apply(Value map, ValuePool& values);

 private:
  struct Plan {
    std::uint64_t shape_id = 0;
    const Shape* result = nullptr;
    std::span<const std::size_t> kept;
  };

  Plan plan_for(const Shape& shape, ValuePool& values);

  NameNumbers unwanted_;
  std::array<Plan, 8> plans_;
  std::vector<std::string_view> kept_names_;
};

/// Renames one field after another. Each keeps its place, and one that is absent is passed over.
class FieldRenamer {
 public:
  void add(std::string_view from, std::string_view to) { renamings_.push_back({names_.add(from), names_.add(to)}); }
  /// Fails if a new name is taken when its turn comes.
  Result<Value> apply(Value map, ValuePool& values);

 private:
  struct Renaming {
    std::size_t from;
    std::size_t to;
  };
  struct Plan {
    std::uint64_t shape_id = 0;
    const Shape* result = nullptr;
  };

  Result<const Shape*> renamed(const Shape& shape, ValuePool& values);

  NameNumbers names_;
  std::vector<Renaming> renamings_;
  std::array<Plan, 8> plans_;
  std::vector<std::size_t> places_;  // For each of `names_`, the field that has it so far.
  std::vector<std::string_view> new_names_;
};

}  // namespace penstock
