#include "core/diagnostic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

constexpr std::size_t max_excerpt_bytes = 240;

std::string render_excerpt(const Span& span, std::string_view on, std::string_view off) {
  const std::string_view whole = span.file->line(span.line);
  if (whole.empty() || whole.size() > max_excerpt_bytes) return {};
  std::string line(whole);
  std::ranges::replace(line, '\t', ' ');
  const std::string shown = printable(redact(line));
  const std::string number = std::to_string(span.line);
  std::string excerpt = fmt::format("  {} | {}\n", number, shown);

  // Past a hidden secret the columns have moved, and an underline would mislead.
  const std::size_t indent = std::max<std::size_t>(span.column, 1) - 1;
  const std::size_t intact = count_characters({line.begin(), std::ranges::mismatch(line, shown).in1});
  if (indent > intact) return excerpt;
  const std::size_t length = std::max<std::size_t>(1, std::min(span.length, count_characters(shown) - indent));
  return excerpt + fmt::format("  {:{}} | {}{}{}{}\n", "", number.size(), std::string(indent, ' '), on,
                               std::string(length, '^'), off);
}

}  // namespace

SourceFile::SourceFile(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)) {
  line_starts_.push_back(text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  for (std::size_t at = 0; (at = text_.find('\n', at)) != std::string::npos;) line_starts_.push_back(++at);
}

std::string_view SourceFile::line(std::size_t number) const {
  if (number == 0 || number > line_starts_.size()) return {};
  const std::size_t start = line_starts_[number - 1];
  const std::size_t end = number < line_starts_.size() ? line_starts_[number] : text_.size();
  return trim_end(std::string_view(text_).substr(start, end - start));
}

std::string render(const Diagnostic& diagnostic, bool colour) {
  const bool is_error = diagnostic.severity == Diagnostic::Severity::error;
  const std::string_view on = !colour ? "" : is_error ? "\x1b[1;31m" : "\x1b[1;33m";
  const std::string_view off = colour ? "\x1b[0m" : "";
  const Span& span = diagnostic.span;
  std::string text;
  if (span.file) {
    text = printable(span.file->name()) + (span.line == 0 ? ": " : fmt::format(":{}:{}: ", span.line, span.column));
  }
  text += fmt::format("{}{}{}: {}\n", on, is_error ? "error" : "warning", off, printable(diagnostic.message));
  if (span.file) text += render_excerpt(span, on, off);
  if (!diagnostic.remedy.empty()) text += "  help: " + printable(diagnostic.remedy) + "\n";
  return text;
}

void Diagnostics::error(std::string_view code, Span span, std::string_view message, std::string_view remedy) {
  all_.push_back({Diagnostic::Severity::error, std::string(code), std::move(span), redact(message), redact(remedy)});
  ++error_count_;
}

void Diagnostics::warning(std::string_view code, Span span, std::string_view message, std::string_view remedy) {
  all_.push_back({Diagnostic::Severity::warning, std::string(code), std::move(span), redact(message), redact(remedy)});
}

std::vector<Diagnostic> Diagnostics::sorted() const {
  std::map<const SourceFile*, std::size_t> file_order;
  for (const Diagnostic& diagnostic : all_) file_order.emplace(diagnostic.span.file.get(), file_order.size());
  std::vector<Diagnostic> ordered = all_;
  std::ranges::stable_sort(ordered, {}, [&](const Diagnostic& diagnostic) {
    return std::tuple(file_order.at(diagnostic.span.file.get()), diagnostic.span.line, diagnostic.span.column);
  });
  return ordered;
}

}  // namespace penstock
