#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "core/field_path.hpp"
#include "core/reference.hpp"
#include "plugin/setting_types.hpp"

namespace penstock {

/// A setting that names a part of a record either way: as a Conduit reference, such as `.Payload.After.id`, or as a
/// field path into the current image, such as `/id`. For one thread at a time.
class FieldLocator {
 public:
  /// `.Payload.After`.
  FieldLocator() = default;

  static Result<FieldLocator> parse(std::string_view text) {
    if (text.starts_with('/') || text.starts_with('[')) return FieldLocator(text, PENSTOCK_TRY(FieldPath::parse(text)));
    if (!text.starts_with('.')) {
      return config_error(quoted(text) + " is neither a reference nor a field path",
                          "write it like .Payload.After.name or /name");
    }
    return FieldLocator(text, PENSTOCK_TRY(Reference::parse(text)));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Gives missing for an absent field.
  Result<Value> get(const Record& record, ValuePool& values) const {
    if (const auto* path = std::get_if<FieldPath>(&place_)) return path->get(record.image());
    return std::get<Reference>(place_).get(record, values);
  }

  /// A reference creates absent parents; a field path needs them to exist.
  Status set(Record& record, Value value, ValuePool& values) const {
    const auto* path = std::get_if<FieldPath>(&place_);
    if (path == nullptr) return std::get<Reference>(place_).set(record, value, values);
    Value& image = record.operation == Operation::remove ? record.before : record.after;
    image = PENSTOCK_TRY(path->set(image, value, values));
    return {};
  }

 private:
  using Place = std::variant<Reference, FieldPath>;

  FieldLocator(std::string_view text, Place place) : text_(text), place_(std::move(place)) {}

  std::string text_ = ".Payload.After";
  Place place_ = Reference(text_);
};

template <>
struct SettingType<FieldLocator> {
  static std::string name() { return "reference or field path"; }
  static Result<FieldLocator> parse(std::string_view text) { return FieldLocator::parse(text); }
  static std::string print(const FieldLocator& value) { return value.text(); }
};

}  // namespace penstock
