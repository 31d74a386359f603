#include "expr/expression.hpp"

#include <algorithm>

namespace penstock::expr {

Compiled::Compiled(std::shared_ptr<const std::string> text, FrontEnd front_end)
    : text_(std::move(text)), front_end_(front_end) {}

Result<Compiled> Compiled::compile(std::string_view text, FrontEnd front_end) {
  Compiled compiled(std::make_shared<const std::string>(text), front_end);
  PENSTOCK_TRY(front_end(*compiled.text_, *compiled.program_));
  return compiled;
}

Compiled::Compiled(const Compiled& other) : Compiled(other.text_, other.front_end_) {
  std::ignore = front_end_(*text_, *program_);  // It compiled before.
}

Compiled& Compiled::operator=(Compiled other) noexcept {
  std::swap(text_, other.text_);
  std::swap(front_end_, other.front_end_);
  std::swap(program_, other.program_);
  return *this;
}

Result<Value> Compiled::after_failure(const Error& error, Scope& scope) const {
  if (scope.met_unknown) {
    const auto is_unknown = [&](const FieldPath& path) {
      const Result<Value> field = scope.peek(path);
      return field.ok() && field->is(Type::unknown);
    };
    const std::vector<FieldPath>& fields = program_->fields_read;
    if (scope.is_before || (!fields.empty() && std::ranges::all_of(fields, is_unknown))) return Value::unknown();
  }
  // A path or pattern that came from the record is that record's fault.
  return record_error(error.message, error.remedy);
}

}  // namespace penstock::expr
