#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "core/reference.hpp"

namespace penstock {

/// One `Edit` of a map, which stands for a run of edits of its fields.
template <class Edit>
struct SiblingEdit {
  Reference first;
  Edit edit;

  Status apply(Record& record, ValuePool& values) {
    return first.edit_parent(record, values, [&](Value map) { return edit.apply(map, values); });
  }
};

inline bool are_siblings(const Reference& one, const Reference& other) {
  const auto parent = [](const Reference& field) { return field.path().first(field.path().size() - 1); };
  return one.root() == other.root() && !one.is_root() && !other.is_root() &&
         std::ranges::equal(parent(one), parent(other), {}, &Field::name, &Field::name);
}

/// The edit that `field` joins if it comes after all of `edits`. Those of the record's other parts do not end a run.
template <class Edit>
Edit& edit_for(const Reference& field, std::vector<SiblingEdit<Edit>>& edits) {
  const auto latest_first = edits | std::views::reverse;
  const auto latest = std::ranges::find(latest_first, field.root(), [](const auto& each) { return each.first.root(); });
  if (latest != latest_first.end() && are_siblings(latest->first, field)) return latest->edit;
  return edits.emplace_back(SiblingEdit<Edit>{field, {}}).edit;
}

}  // namespace penstock
