#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace penstock {

/// A file that a user wrote, kept so that problems can be shown in place.
class SourceFile {
 public:
  SourceFile(std::string name, std::string text);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Counted from 1, without its line ending; empty past the end.
  [[nodiscard]] std::string_view line(std::size_t number) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

/// A stretch of one line. Lines and columns count characters from 1; line 0 means the file as a whole.
struct Span {
  std::shared_ptr<const SourceFile> file;
  std::size_t line = 0;
  std::size_t column = 0;
  std::size_t length = 0;
};

/// A problem in what a user wrote.
struct Diagnostic {
  enum class Severity : std::uint8_t { warning, error };

  Severity severity = Severity::error;
  std::string code;  ///< Stable, such as `unknown-setting`.
  Span span;
  std::string message;
  std::string remedy;
};

/// For a terminal: `file:line:column: error: message`, the line underlined, and the remedy.
std::string render(const Diagnostic& diagnostic, bool colour);

/// Collects problems, so that all of them are reported at once. Hides secrets in what it is given.
class Diagnostics {
 public:
  void error(std::string_view code, Span span, std::string_view message, std::string_view remedy = {});
  void error(std::string_view code, Span span, const Error& cause) {
    error(code, std::move(span), cause.message, cause.remedy);
  }
  void warning(std::string_view code, Span span, std::string_view message, std::string_view remedy = {});

  [[nodiscard]] std::size_t error_count() const { return error_count_; }
  /// By file, in the order in which files were first named, and then by place.
  [[nodiscard]] std::vector<Diagnostic> sorted() const;

 private:
  std::vector<Diagnostic> all_;
  std::size_t error_count_ = 0;
};

}  // namespace penstock
