#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

// Random choices, for use inside a rapidcheck property.
namespace penstock {

inline std::size_t any_below(std::size_t limit) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
}

inline std::string any_of(std::initializer_list<std::string_view> choices) {
  return std::string(choices.begin()[any_below(choices.size())]);
}

inline std::string any_json_string(std::string_view start = "") {
  std::string text = '"' + std::string(start);
  for (std::size_t count = any_below(5); count > 0; --count) {
    text += any_of({"a",       "sixteen letters.", "é", "€", "😀", "\\\"", "\\\\", "\\n", "\\/", "\\u0000",
                    "\\u00e9", "\\ud83d\\ude00",   "{", "}", "[",  "]",    ",",    ":",   " ",   "<"});
  }
  return text + '"';
}

/// How a document is spaced. `newline` also holds the indentation so far, and is empty for one line.
struct JsonLayout {
  std::string newline;
  std::string space;

  [[nodiscard]] JsonLayout inner() const { return {newline.empty() ? "" : newline + "  ", space}; }
};

inline std::string any_json(std::size_t depth, const JsonLayout& layout);

inline std::string any_json_container(bool is_object, std::size_t depth, const JsonLayout& layout) {
  std::string text = is_object ? "{" : "[";
  const std::size_t count = any_below(4);
  for (std::size_t index = 0; index < count; ++index) {
    text += (index > 0 ? "," : "") + layout.inner().newline + layout.space;
    if (is_object) text += any_json_string(std::to_string(index)) + layout.space + ":" + layout.space;
    text += any_json(depth - 1, layout.inner());
  }
  return text + layout.newline + layout.space + (is_object ? "}" : "]");
}

inline std::string any_json(std::size_t depth, const JsonLayout& layout) {
  switch (any_below(depth == 0 ? 3 : 7)) {
    case 0: return any_of({"null", "true", "false"});
    case 1: return any_of({"0", "7", "-12", "9007199254740993", "-9223372036854775808", "0.10", "-1.5e-3", "2E+8"});
    case 2: return any_json_string();
    default: return any_json_container(any_below(2) == 0, depth, layout);
  }
}

}  // namespace penstock
