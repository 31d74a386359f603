#pragma once

#include <span>

#include "plugin/destination.hpp"

namespace penstock {

/// Works out which marks a transactional destination must store with its next commit.
class MarkKeeper {
 public:
  explicit MarkKeeper(Marks held = {}) : held_(std::move(held)) {}

  /// Those not yet stored, with the deliveries' own. A replay never moves one back.
  [[nodiscard]] Marks with(std::span<const Delivery> deliveries) const {
    Marks marks = unsaved_;
    for (const Delivery& delivery : deliveries) {
      if (delivery.mark == nullptr) continue;
      const auto held = held_.find(delivery.mark->key());
      const bool is_behind = !delivery.mark->retired && held != held_.end() && held->second.is_past(*delivery.mark);
      marks[delivery.mark->key()] = is_behind ? held->second : *delivery.mark;
    }
    return marks;
  }

  /// After the write that `with` gave them for.
  void accept(const Marks& marks, bool were_stored) {
    unsaved_ = were_stored ? Marks() : marks;
    for (const auto& [key, mark] : marks) held_[key] = mark;
  }

 private:
  Marks held_;
  Marks unsaved_;
};

}  // namespace penstock
