#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/buffer.hpp"
#include "core/result.hpp"

namespace re2 {
class RE2;
}

namespace penstock::expr {

/// A regular expression that matches in linear time. Immutable, so threads may share it. All text is UTF-8.
class Regex {
 public:
  /// Java's syntax and meaning, less what needs backtracking, which is an error. Unlike in Java, `$` does not match
  /// before a last line end, `(?m)` knows only `\n`, and `(?i)` folds all of Unicode.
  static Result<Regex> parse(std::string_view pattern);
  /// Go's syntax, which is RE2's own.
  static Result<Regex> parse_go(std::string_view pattern);

  /// Whether any part of `text` matches.
  [[nodiscard]] bool search(std::string_view text) const;
  /// Whether all of `text` matches.
  [[nodiscard]] bool matches(std::string_view text) const;
  /// A group of the first match, or nothing if it took no part. Fails if the pattern has no such group.
  [[nodiscard]] Result<std::optional<std::string_view>> capture(std::string_view text, std::int64_t group) const;
  /// Appends `text` with each match replaced, as in Java: `$1` and `${name}` are groups, and `\` escapes.
  Status replace_all(std::string_view text, std::string_view replacement, Buffer& out) const;

  [[nodiscard]] const re2::RE2& engine() const { return *engine_; }

 private:
  explicit Regex(std::shared_ptr<const re2::RE2> engine) : engine_(std::move(engine)) {}

  std::shared_ptr<const re2::RE2> engine_;
};

}  // namespace penstock::expr
