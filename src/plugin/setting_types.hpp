#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/number.hpp"
#include "core/reference.hpp"
#include "core/result.hpp"
#include "core/text.hpp"
#include "expr/expression.hpp"
#include "plugin/plugin_info.hpp"
#include "plugin/settings.hpp"

namespace penstock {

using Duration = std::chrono::nanoseconds;

/// How members of type T are read and shown. Specialise it to give plugins a new type of setting:
/// `name()` for the reference, `parse(text)` and `print(value)`; and perhaps `variables` and `verbatim`, as in
/// SettingInfo.
template <class T>
struct SettingType;

template <class T>
inline constexpr bool is_verbatim = requires { SettingType<T>::verbatim; };

template <>
struct SettingType<std::string> {
  static std::string name() { return "text"; }
  static Result<std::string> parse(std::string_view text) { return std::string(text); }
  static std::string print(const std::string& value) { return value; }
};

template <>
struct SettingType<bool> {
  static std::string name() { return "boolean"; }
  static Result<bool> parse(std::string_view text);
  static std::string print(bool value) { return value ? "true" : "false"; }
};

template <std::integral T>
struct SettingType<T> {
  static std::string name() { return "integer"; }
  static Result<T> parse(std::string_view text) {
    if (const auto number = parse_number<T>(text)) return *number;
    return config_error(quoted(text) + " is not a whole number" + (std::is_signed_v<T> ? "" : " of 0 or more"));
  }
  static std::string print(T value) { return std::to_string(value); }
};

template <>
struct SettingType<double> {
  static std::string name() { return "number"; }
  static Result<double> parse(std::string_view text);
  static std::string print(double value);
};

template <>
struct SettingType<Duration> {
  static std::string name() { return "duration"; }
  /// Go's spelling: `0`, or numbers with the units ns, us, µs, ms, s, m and h, as in `1m30s`.
  static Result<Duration> parse(std::string_view text);
  static std::string print(Duration value);
};

template <>
struct SettingType<Reference> {
  static std::string name() { return "reference"; }
  static Result<Reference> parse(std::string_view text) { return Reference::parse(text); }
  static std::string print(const Reference& value) { return value.text(); }
};

template <>
struct SettingType<expr::Expression> {
  static constexpr Variables variables = Variables::none;
  static constexpr bool verbatim = true;
  static std::string name() { return "expression"; }
  static Result<expr::Expression> parse(std::string_view text) { return expr::Expression::parse(text); }
  static std::string print(const expr::Expression& value) { return value.text(); }
};

/// For a setting whose absence means something of its own.
template <class T>
struct SettingType<std::optional<T>> {
  static std::string name() { return SettingType<T>::name(); }
  static Result<std::optional<T>> parse(std::string_view text) {
    return std::optional(PENSTOCK_TRY(SettingType<T>::parse(text)));
  }
  static std::string print(const std::optional<T>& value) { return value ? SettingType<T>::print(*value) : ""; }
};

/// A YAML list, or text split at commas. As in Conduit, the pieces of such text are not trimmed.
template <class T>
struct SettingType<std::vector<T>> {
  static std::string name() { return "list of " + SettingType<T>::name(); }
  static Result<std::vector<T>> parse(std::string_view text) { return parse_items(split(text, ',')); }
  static Result<std::vector<T>> parse_items(const std::vector<std::string>& items) {
    std::vector<T> values;
    values.reserve(items.size());
    for (const std::string& item : items) values.push_back(PENSTOCK_TRY(SettingType<T>::parse(item)));
    return values;
  }
  static std::string print(const std::vector<T>& values) {
    std::vector<std::string> items;
    items.reserve(values.size());
    for (const T& value : values) items.push_back(SettingType<T>::print(value));
    return join(items, ",");
  }
};

/// One of the settings that match a name with `*`, such as `format.options.*`.
template <class T>
struct Named {
  std::vector<std::string> names;  ///< What each `*` stood for.
  T value;
  Span span;
  std::string last_key;  ///< The innermost YAML key, which may hold dots.
  Span key_span;
};

/// Reads a scalar, trimmed, or a list of scalars.
template <class T>
Result<T> parse_setting(const Node& node) {
  if (node.kind != Node::Kind::list) return SettingType<T>::parse(is_verbatim<T> ? node.text : trim(node.text));
  std::vector<std::string> items;
  for (const Node& item : node.children) {
    if (item.kind != Node::Kind::scalar) return config_error("each item of this list must be a single value");
    items.push_back(item.text);
  }
  if constexpr (requires { SettingType<T>::parse_items(items); }) {
    return SettingType<T>::parse_items(items);
  } else {
    return config_error("it takes a single value, not a list", "if the brackets belong to the value, quote it");
  }
}

}  // namespace penstock
