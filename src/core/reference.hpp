#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"
#include "core/record.hpp"
#include "core/result.hpp"

namespace penstock {

/// A part of a record in Conduit's notation, such as `.Payload.After.id` or `.Metadata["opencdc.collection"]`.
/// For one thread at a time, like the Fields that it holds. An edit that fails leaves the record as it was.
class Reference {
 public:
  enum class Root : std::uint8_t { record, position, operation, metadata, key, payload, before, after };

  /// The whole record.
  Reference() = default;
  /// Requires a valid `text`; for defaults that are written in the code.
  explicit Reference(std::string_view text);
  static Result<Reference> parse(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Root root() const { return root_; }
  [[nodiscard]] bool is_root() const { return path_.empty(); }
  /// The fields below the root, outermost first.
  [[nodiscard]] std::span<const Field> path() const { return path_; }
  /// Whether this is the key or an image, or lies inside one.
  [[nodiscard]] bool is_in_data() const { return root_ == Root::key || root_ == Root::before || root_ == Root::after; }

  /// Gives missing for an absent field. Fails on a path through anything but maps and nulls.
  Result<Value> get(const Record& record, ValuePool& values) const {
    if (root_ == Root::after && path_.empty()) return record.after;
    return resolve(record, values);
  }
  /// Creates absent parents. At the root of the key or an image, text is stored as raw bytes.
  Status set(Record& record, Value value, ValuePool& values) const;
  Status erase(Record& record, ValuePool& values) const;
  /// Replaces the map that holds the field by what `edit` makes of it, if there is such a map.
  Status edit_parent(Record& record, ValuePool& values, const std::function<Result<Value>(Value)>& edit) const;

 private:
  Result<Value> resolve(const Record& record, ValuePool& values) const;
  Status set_root(Record& record, Value value, ValuePool& values) const;
  /// The member that holds the root, for the four roots that can have fields.
  [[nodiscard]] Value Record::* part() const;
  /// Rebuilds the maps from `container` down, with the innermost one replaced by `edit(map, last_field)`.
  template <class Edit>
  Result<Value> edited(Value container, std::span<const Field> path, bool create, ValuePool& values, Edit edit) const;
  [[nodiscard]] Error not_structured(Value found) const;
  [[nodiscard]] Error cannot(std::string_view action) const;

  std::string text_ = ".";
  Root root_ = Root::record;
  std::vector<Field> path_;
};

/// For a setting that must name the key, an image, or a field inside one.
Status require_in_data(const Reference& reference);

}  // namespace penstock
