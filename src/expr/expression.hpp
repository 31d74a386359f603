#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "expr/node.hpp"

namespace penstock::expr {

/// Compiles `text` into `program`. An error is of kind `config`, and has the range of the text that is wrong.
using FrontEnd = Status (*)(std::string_view text, Program& program);

/// StreamSets' expression language: text with `${...}` parts.
Status compile_expression_language(std::string_view text, Program& program);

/// A compiled text of any front end. For one thread at a time; a copy is independent.
class Compiled {
 public:
  static Result<Compiled> compile(std::string_view text, FrontEnd front_end);

  Compiled(const Compiled& other);
  Compiled(Compiled&&) noexcept = default;
  Compiled& operator=(Compiled other) noexcept;
  ~Compiled() = default;

  [[nodiscard]] const std::string& text() const { return *text_; }
  [[nodiscard]] const Program& program() const { return *program_; }

  /// If it needs an unknown field, the result is unknown in a before image, and where all the fields that it reads
  /// are; elsewhere that is an error. Text in the result lives as long as both this object and the batch.
  Result<Value> evaluate(Scope& scope) const {
    scope.met_unknown = scope.met_absent = false;
    Result<Value> result = program_->root->evaluate(scope);
    if (!result.ok()) [[unlikely]] {
      result = after_failure(result.error(), scope);
    }
    return result;
  }

 private:
  Compiled(std::shared_ptr<const std::string> text, FrontEnd front_end);
  Result<Value> after_failure(const Error& error, Scope& scope) const;

  std::shared_ptr<const std::string> text_;  // Nodes may point into it.
  FrontEnd front_end_;
  std::unique_ptr<Program> program_ = std::make_unique<Program>();
};

/// A setting in the expression language.
struct Expression : Compiled {
  static Result<Expression> parse(std::string_view text) {
    return Expression{PENSTOCK_TRY(compile(text, compile_expression_language))};
  }
};

}  // namespace penstock::expr
