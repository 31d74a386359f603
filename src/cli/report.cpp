#include "cli/report.hpp"

#include <fmt/core.h>

#include "core/json_writer.hpp"
#include "core/log.hpp"
#include "core/text.hpp"

namespace penstock::cli {

void print_diagnostics(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics.sorted()) {
    fmt::print(stderr, "{}", render(diagnostic, log::use_colour()));
  }
}

void print_error(const Error& error) {
  Diagnostics diagnostics;
  diagnostics.error("usage", {}, error);
  print_diagnostics(diagnostics);
}

ExitCode report_failure(const Error& error) {
  log::error(error.text());
  return exit_code_for(error);
}

std::string diagnostics_json(const Diagnostics& diagnostics) {
  return json_array(diagnostics.sorted(), [](const Diagnostic& diagnostic) {
    const Span& span = diagnostic.span;
    return fmt::format(R"({{"severity":"{}","code":{},"file":{},"line":{},"column":{},"message":{},"remedy":{}}})",
                       diagnostic.severity == Diagnostic::Severity::error ? "error" : "warning",
                       json_string(diagnostic.code), span.file ? json_string(span.file->name()) : "null", span.line,
                       span.column, json_string(diagnostic.message), json_string(diagnostic.remedy));
  });
}

std::string json_string(std::string_view text) {
  Buffer out;
  append_json_string(out, is_utf8(text) ? std::string(text) : printable(text));
  return std::string(out.view());
}

}  // namespace penstock::cli
