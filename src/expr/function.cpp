#include "expr/function.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr {
namespace {

using Kind = DeclaredType::Kind;

std::vector<void (*)(Library&)>& declarers(Language language) {
  static std::array<std::vector<void (*)(Library&)>, 2> all;
  return all[static_cast<std::size_t>(language)];
}

Library build_library(Language language) {
  Library library;
  for (const auto declare : declarers(language)) declare(library);
  return library;
}

class Call final : public Node {
 public:
  Call(const Function& function, std::vector<NodePtr> arguments, std::vector<Prepared> slots)
      : function_(function), arguments_(std::move(arguments)), slots_(std::move(slots)) {
    std::ranges::transform(arguments_, std::back_inserter(constants_), &Node::constant);
    const Kind kind = function.is_rounding ? Call::type({}).kind : Kind::real;
    wants_exact_ = kind == Kind::undeclared || kind == Kind::decimal || (kind >= Kind::tinyint && kind <= Kind::bigint);
  }

  Result<Value> evaluate(Scope& scope) override {
    // A template may call itself, so the values cannot live in this node.
    std::array<Value, 3> few;
    const std::span values(
        arguments_.size() <= few.size() ? few.data() : scope.values.arena().allocate<Value>(arguments_.size()),
        arguments_.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
      values[index] = constants_[index] ? *constants_[index] : PENSTOCK_TRY(arguments_[index]->evaluate(scope));
    }
    if (wants_exact_ && values[0].is(Type::floating)) values[0] = PENSTOCK_TRY(arguments_[0]->evaluate_exactly(scope));
    return invoke(scope, values);
  }

  /// With one variable to return, the result is built where the caller wants it.
  Result<Value> invoke(Scope& scope, std::span<const Value> values) {
    Result<Value> result = function_.invoke(scope, values, slots_);
    if (!result.ok()) [[unlikely]] {
      result = result.error().within(function_.name);
    } else if (result->is_text_or_bytes() && result->chars().size() > limits().record_bytes) [[unlikely]] {
      result = check_text_size(result->chars().size());
    }
    return result;
  }

  [[nodiscard]] DeclaredType type(const TableSchema& table) const override {
    std::vector<ArgumentType> types;
    types.reserve(arguments_.size());
    for (const NodePtr& argument : arguments_) types.push_back({argument->type(table), argument->constant()});
    if (function_.is_field_reader) {
      types.front().type = types.front().constant && slots_.front().object
                               ? column_type(table, *static_cast<const FieldPath*>(slots_.front().object.get()))
                               : DeclaredType{};
    }
    DeclaredType result = function_.result_type(types);
    if (copied_field() == nullptr) result.native = {};
    return result;
  }

  [[nodiscard]] const FieldPath* copied_field() const override {
    const bool copies = function_.name == "record:value" && constants_.front();
    return copies ? static_cast<const FieldPath*>(slots_.front().object.get()) : nullptr;
  }

 private:
  const Function& function_;
  std::vector<NodePtr> arguments_;
  std::vector<std::optional<Value>> constants_;
  std::vector<Prepared> slots_;
  bool wants_exact_ = false;
};

Error wrong_argument_count(const Function& function, std::size_t given) {
  const std::size_t least = function.required_count;
  const std::size_t most = function.parameters.size();
  const std::string expected = function.is_variadic ? "at least " + describe_count(least, "argument")
                               : least == most      ? describe_count(most, "argument")
                                                    : fmt::format("{} to {} arguments", least, most);
  return config_error(fmt::format("{} takes {}, not {}", function.name, expected, given),
                      "write " + function.signature());
}

}  // namespace

std::string Function::signature() const {
  std::vector<std::string> names;
  for (const Parameter& parameter : parameters) {
    const bool is_rest = is_variadic && &parameter == &parameters.back();
    names.push_back(parameter.name + (is_rest ? "..." : names.size() >= required_count ? "?" : ""));
  }
  return name + "(" + join(names, ", ") + ")";
}

Function& Library::declare(Function function, std::string_view parameter_names) {
  const std::vector<std::string> names = split(parameter_names, ',');
  if (names.size() != function.parameters.size() || functions_.contains(function.name)) {
    throw std::logic_error("faulty declaration of " + function.name);
  }
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::string_view name = trim(names[index]);
    const bool is_rest = function.is_variadic && index + 1 == names.size();
    if (name.ends_with('?')) {
      name.remove_suffix(1);
    } else if (!is_rest) {
      function.required_count = index + 1;
    }
    function.parameters[index].name = name;
  }
  const std::string name = function.name;
  return functions_[name] = std::move(function);
}

Result<const Function*> Library::find(std::string_view name) const {
  if (const auto found = functions_.find(name); found != functions_.end()) return &found->second;
  std::vector<std::string> names;
  for (const auto& [known, function] : functions_) {
    if (known.ends_with(":" + std::string(name))) names.insert(names.begin(), known);
    names.push_back(known);
  }
  const bool lacks_prefix = !names.empty() && names.front().ends_with(":" + std::string(name));
  const std::optional<std::string> near = lacks_prefix ? names.front() : nearest(name, names);
  return config_error("unknown function " + quoted(name),
                      near ? "did you mean " + quoted(*near) + "?" : "`penstock functions` lists them");
}

const Library& library_of(Language language) {
  if (language == Language::expression) {
    static const Library expression_library = build_library(language);
    return expression_library;
  }
  static const Library template_library = build_library(language);
  return template_library;
}

bool register_functions(Language language, void (*declare)(Library&)) {
  declarers(language).push_back(declare);
  return true;
}

Result<NodePtr> make_call(const Function& function, std::vector<Argument> arguments, TextRange range,
                          Program& program) {
  const std::size_t fixed_count = function.parameters.size() - (function.is_variadic ? 1 : 0);
  if (arguments.size() < function.required_count || (arguments.size() > fixed_count && !function.is_variadic)) {
    return wrong_argument_count(function, arguments.size()).at(range);
  }
  while (arguments.size() < fixed_count) arguments.push_back({make_constant(Value()), range});

  std::vector<Prepared> slots(fixed_count);
  std::vector<NodePtr> nodes;
  for (Argument& argument : arguments) {
    const std::size_t index = nodes.size();
    const std::optional<Value> constant = argument.node->constant();
    const bool is_text = constant && constant->is(Type::text);
    if (is_text && index < fixed_count && function.parameters[index].prepare != nullptr) {
      const Status status = function.parameters[index].prepare(constant->chars(), slots[index]);
      if (!status.ok()) return config_error(status.error().message, status.error().remedy).at(argument.range);
      if (index == 0 && function.is_field_reader) {
        program.fields_read.push_back(*static_cast<const FieldPath*>(slots.front().object.get()));
      }
    }
    // The time of reading is new on each replay.
    if (is_text && constant->chars() == metadata_key::read_at) program.varies = true;
    nodes.push_back(std::move(argument.node));
  }
  program.varies = program.varies || function.is_varying;
  program.uses_candidate = program.uses_candidate || function.name.starts_with("f:");
  return NodePtr(std::make_unique<Call>(function, std::move(nodes), std::move(slots)));
}

}  // namespace penstock::expr
