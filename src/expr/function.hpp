#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/node.hpp"

namespace penstock::expr {

/// A text argument in its parsed form, such as a regular expression, kept while the text stays the same.
struct Prepared {
  std::string text;
  std::shared_ptr<void> object;
};

/// What is known of an argument before the first record.
struct ArgumentType {
  DeclaredType type;  ///< For the path of a function that `reads_field`, that field's.
  std::optional<Value> constant;
};

/// A function's one declaration, from which checks, calls and the reference all come. See `Library::add`.
struct Function {
  struct Parameter {
    std::string name;
    std::string_view type;
    /// Set for an argument that is parsed first. A constant one is parsed, and so checked, at load.
    Status (*prepare)(std::string_view text, Prepared& slot) = nullptr;
  };
  /// Run as a test. `record` is the image as JSON; `result` is the value as JSON.
  struct Example {
    std::string text;
    std::string result;
    std::string record;
  };
  using TypeRule = std::function<DeclaredType(std::span<const ArgumentType>)>;

  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::size_t required_count = 0;
  bool is_variadic = false;  ///< The last parameter takes all that are left.
  Result<Value> (*invoke)(Scope&, std::span<const Value> arguments, std::span<Prepared> slots) = nullptr;
  TypeRule result_type;
  std::vector<Example> examples;
  bool is_varying = false;
  bool is_field_reader = false;
  bool is_rounding = false;

  Function& example(std::string text, std::string result, std::string record = "{}") {
    examples.push_back({std::move(text), std::move(result), std::move(record)});
    return *this;
  }
  /// For a function that returns a Value; otherwise the C++ type says it.
  Function& returns(TypeRule rule) {
    result_type = std::move(rule);
    return *this;
  }
  Function& returns(DeclaredType::Kind kind) {
    return returns([kind](std::span<const ArgumentType>) { return DeclaredType{kind}; });
  }
  /// It may answer differently when a record is replayed, as a clock or a random number does.
  Function& varies() {
    is_varying = true;
    return *this;
  }
  /// It rounds its first argument, which is therefore worked out exactly unless the result is to be a float or text.
  Function& rounds() {
    is_rounding = true;
    return *this;
  }
  /// Its first argument is the path of a field whose value it reads.
  Function& reads_field() {
    is_field_reader = true;
    return *this;
  }

  /// As in `str:substring(text, from, to)`.
  [[nodiscard]] std::string signature() const;
};

/// The functions of one front end.
class Library {
 public:
  /// Declares a function. Include expr/function_binding.hpp, which says what `body` may take and return.
  /// `parameter_names` are split at commas; one that ends in `?` may be left out, and is then null or empty.
  template <class Body>
  Function& add(const std::string& name, std::string_view parameter_names, std::string summary, Body body);

  [[nodiscard]] const std::map<std::string, Function, std::less<>>& functions() const { return functions_; }
  /// The error suggests the nearest name.
  [[nodiscard]] Result<const Function*> find(std::string_view name) const;

 private:
  Function& declare(Function function, std::string_view parameter_names);

  std::map<std::string, Function, std::less<>> functions_;
};

enum class Language : std::uint8_t { expression, go_template };

/// Made on first use, from all that was registered.
const Library& library_of(Language language);
bool register_functions(Language language, void (*declare)(Library&));

struct Argument {
  NodePtr node;
  TextRange range;
};

/// Checks the number of arguments and prepares the constant ones. `range` is where errors about the call point.
Result<NodePtr> make_call(const Function& function, std::vector<Argument> arguments, TextRange range, Program& program);

}  // namespace penstock::expr

/// `declare` is a `void(Library&)`.
#define PENSTOCK_FUNCTIONS(language, declare)        \
  [[maybe_unused]] const bool registered_##declare = \
      ::penstock::expr::register_functions(::penstock::expr::Language::language, declare)
