#include "core/json_text.hpp"

#include "core/json_writer.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

/// Valid until the next call on this thread.
std::string_view in_quotes(std::string_view text) {
  thread_local Buffer out;
  out.clear_and_trim(std::size_t{4} << 10);
  is_utf8(text) ? append_json_string(out, text) : append_json_string(out, printable(text));
  return out.view();
}

}  // namespace

std::string json_string(std::string_view text) { return std::string(in_quotes(text)); }

JsonObject& JsonObject::json(std::string_view name, std::string_view value) {
  constexpr std::size_t usual_size = 240;
  members_.empty() ? members_.reserve(usual_size) : members_.push_back(',');
  members_.append(in_quotes(name)).push_back(':');
  members_.append(value);
  return *this;
}

JsonObject diagnostic_json(const Diagnostic& diagnostic) {
  const Span& span = diagnostic.span;
  return JsonObject()
      .text("severity", diagnostic.severity == Diagnostic::Severity::error ? "error" : "warning")
      .text("code", diagnostic.code)
      .json("file", span.file ? json_string(span.file->name()) : "null")
      .number("line", span.line)
      .number("column", span.column)
      .text("message", diagnostic.message)
      .text("remedy", diagnostic.remedy);
}

std::string diagnostics_json(const Diagnostics& diagnostics) {
  return json_array(diagnostics.sorted(), [](const Diagnostic& each) { return diagnostic_json(each).str(); });
}

}  // namespace penstock
