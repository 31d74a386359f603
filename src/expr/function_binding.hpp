#pragma once

#include <type_traits>
#include <utility>

#include "expr/coercion.hpp"
#include "expr/function.hpp"

// Turns a lambda with no captures into a Function. Its first parameter is `Scope&`; each other one is
//   Value                       as it is
//   std::string_view, bool, std::int64_t, double
//                               coerced, with null as empty, false or 0
//   std::optional<one of those> nothing for null
//   const T&                    text, parsed by `static Result<T> T::parse(std::string_view)` and cached
//   std::span<const Value>      last: all that are left
// It returns one of these, perhaps in a std::optional (nothing is null), and perhaps in a Result:
//   Value, bool, std::int32_t (an INTEGER), std::int64_t, double, std::string (copied),
//   std::string_view (UTF-8 that lives as long as the batch)
namespace penstock::expr {
namespace binding {

template <class T>
Status prepare(std::string_view text, Prepared& slot) {
  if (slot.object && bytes::equal(slot.text, text)) return {};
  slot = {std::string(text), std::make_shared<T>(PENSTOCK_TRY(T::parse(text)))};
  return {};
}

template <class T>
struct Parameter;

template <>
struct Parameter<Value> {
  static Function::Parameter describe() { return {.type = "any"}; }
  static Result<Value> from(Value value, Scope& /*scope*/, Prepared& /*slot*/) { return value; }
};
template <>
struct Parameter<std::string_view> {
  static Function::Parameter describe() { return {.type = "text"}; }
  static auto from(Value value, Scope& scope, Prepared& /*slot*/) { return to_text(value, scope.values); }
};
template <>
struct Parameter<bool> {
  static Function::Parameter describe() { return {.type = "boolean"}; }
  static auto from(Value value, Scope& /*scope*/, Prepared& /*slot*/) { return to_boolean(value); }
};
template <>
struct Parameter<std::int64_t> {
  static Function::Parameter describe() { return {.type = "integer"}; }
  static auto from(Value value, Scope& scope, Prepared& /*slot*/) { return to_integer(value, scope.values); }
};
template <>
struct Parameter<double> {
  static Function::Parameter describe() { return {.type = "number"}; }
  static auto from(Value value, Scope& scope, Prepared& /*slot*/) { return to_double(value, scope.values); }
};
template <class T>
struct Parameter<std::optional<T>> : Parameter<T> {
  static Result<std::optional<T>> from(Value value, Scope& scope, Prepared& slot) {
    if (value.is(Type::null)) return std::optional<T>();
    return std::optional<T>(PENSTOCK_TRY(Parameter<T>::from(value, scope, slot)));
  }
};
template <class T>
struct Parameter<const T&> {
  static Function::Parameter describe() { return {.type = "text", .prepare = prepare<T>}; }
  static Result<std::reference_wrapper<const T>> from(Value value, Scope& scope, Prepared& slot) {
    PENSTOCK_TRY(prepare<T>(PENSTOCK_TRY(to_text(value, scope.values)), slot));
    return std::cref(*static_cast<const T*>(slot.object.get()));
  }
};
template <>
struct Parameter<std::span<const Value>> : Parameter<Value> {};

template <class T>
struct Returned {
  using Kind = DeclaredType::Kind;
  static constexpr Kind kind = std::is_same_v<T, Value>          ? Kind::undeclared
                               : std::is_same_v<T, bool>         ? Kind::boolean
                               : std::is_same_v<T, std::int32_t> ? Kind::integer
                               : std::is_same_v<T, std::int64_t> ? Kind::bigint
                               : std::is_same_v<T, double>       ? Kind::double_precision
                                                                 : Kind::varchar;

  static Result<Value> to_value(const T& result, ValuePool& values) {
    if constexpr (kind == Kind::undeclared) {
      return result.is(Type::missing) ? Value() : result;
    } else if constexpr (kind == Kind::boolean) {
      return Value::of_boolean(result);
    } else if constexpr (kind == Kind::integer) {
      return Value::of_integer(result).annotated(annotation_for(kind));
    } else if constexpr (kind == Kind::bigint) {
      return Value::of_integer(result);
    } else if constexpr (kind == Kind::double_precision) {
      return Value::of_floating(result);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return values.copy_text(result);
    } else {
      return Value::of_text(result);
    }
  }
};
template <class T>
struct Returned<std::optional<T>> : Returned<T> {
  static Result<Value> to_value(const std::optional<T>& result, ValuePool& values) {
    return result ? Returned<T>::to_value(*result, values) : Value();
  }
};
template <class T>
struct Returned<Result<T>> : Returned<T> {
  static Result<Value> to_value(Result<T> result, ValuePool& values) {
    return Returned<T>::to_value(PENSTOCK_TRY(std::move(result)), values);
  }
};

template <class Body, class Signature = decltype(&Body::operator())>
struct Binding;

template <class Body, class Return, class... Parameters>
struct Binding<Body, Return (Body::*)(Scope&, Parameters...) const> {
  static Function describe() {
    return {.parameters = {Parameter<Parameters>::describe()...},
            .is_variadic = (std::is_same_v<Parameters, std::span<const Value>> || ...),
            .invoke = [](Scope& scope, std::span<const Value> arguments,
                         std::span<Prepared> slots) { return call(scope, arguments, slots); },
            .result_type = [](std::span<const ArgumentType>) { return DeclaredType{Returned<Return>::kind}; }};
  }

  /// Converts one more argument at each level, and at the last calls the body.
  [[gnu::always_inline]] static Result<Value> call(Scope& scope, std::span<const Value> arguments,
                                                   std::span<Prepared> slots, const auto&... ready) {
    constexpr std::size_t index = sizeof...(ready);
    if constexpr (index == sizeof...(Parameters)) {
      return Returned<Return>::to_value(Body()(scope, ready...), scope.values);
    } else {
      using Next = std::tuple_element_t<index, std::tuple<Parameters...>>;
      if constexpr (std::is_same_v<Next, std::span<const Value>>) {
        return call(scope, arguments, slots, ready..., arguments.subspan(index));
      } else {
        return call(scope, arguments, slots, ready...,
                    PENSTOCK_TRY(Parameter<Next>::from(arguments[index], scope, slots[index])));
      }
    }
  }
};

}  // namespace binding

template <class Body>
Function& Library::add(const std::string& name, std::string_view parameter_names, std::string summary, Body /*body*/) {
  Function function = binding::Binding<Body>::describe();
  function.name = name;
  function.summary = std::move(summary);
  return declare(std::move(function), parameter_names);
}

}  // namespace penstock::expr
