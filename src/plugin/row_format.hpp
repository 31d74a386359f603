#pragma once

#include <optional>
#include <string>

#include "core/field.hpp"
#include "core/record.hpp"
#include "plugin/spec.hpp"

namespace penstock {

/// The rule that formats of rows share: write the current image, and never pass a delete off as a row.
class RowMaker {
 public:
  RowMaker() = default;
  explicit RowMaker(std::string_view operation_field) : operation_field_(std::in_place, operation_field) {}

  [[nodiscard]] bool can_say_deleted() const { return operation_field_.has_value(); }
  /// Gives missing for a marker that has no row.
  Result<Value> row_of(const Record& record, ValuePool& values) const;

 private:
  std::optional<Field> operation_field_;
};

template <>
struct SettingType<RowMaker> {
  static std::string name() { return "text"; }
  static Result<RowMaker> parse(std::string_view text) { return RowMaker(text); }
  static std::string print(const RowMaker& /*rows*/) { return {}; }
};

template <class T>
void declare_operation_field(Spec<T>& spec, RowMaker T::* member) {
  spec.setting("operationField", member,
               "A field to add, holding `create`, `update`, `delete`, `snapshot` or `truncate`. Without it a delete "
               "or truncate is a record error. The format's name may be left off this setting.")
      .alias("operationField");
}

}  // namespace penstock
