#include "plugin/settings.hpp"

#include <set>

#include "core/text.hpp"

namespace penstock {
namespace {

void collect(const Node& map, const std::string& prefix, std::vector<Setting>& leaves) {
  for (const Node& member : map.children) {
    std::string name = prefix + std::string(trim(member.key));
    if (member.kind == Node::Kind::map) {
      collect(member, name + ".", leaves);
    } else {
      leaves.push_back({std::move(name), &member});
    }
  }
}

}  // namespace

Span span_within(const Node& scalar, std::optional<TextRange> range) {
  if (!range || !scalar.span.file || scalar.text.empty() || scalar.span.line == 0) return scalar.span;
  // Each trace walks its line from the start, and a generated file may be one line with thousands of faults.
  constexpr std::size_t max_column = 4096;
  if (scalar.span.column > max_column) return scalar.span;
  // YAML adds quotes, escapes and indentation, but keeps the characters in order. So the text is traced through the
  // file, passing over all that does not match. White space is left out, since folding changes it.
  const SourceFile& file = *scalar.span.file;
  std::size_t start = std::min(range->start, scalar.text.size() - 1);
  while (start > 0 && is_space(scalar.text[start])) --start;
  std::size_t matched = 0;
  constexpr std::size_t max_lines = 10'000;
  for (std::size_t line = scalar.span.line; line < scalar.span.line + max_lines; ++line) {
    std::size_t column = 0;
    for (const char byte : file.line(line)) {
      if (starts_character(byte)) ++column;
      if (line == scalar.span.line && column < scalar.span.column + (scalar.is_quoted ? 1 : 0)) continue;
      while (matched < start && is_space(scalar.text[matched])) ++matched;
      if (byte != scalar.text[matched]) continue;
      if (matched++ < start) continue;
      return {scalar.span.file, line, column,
              count_characters(std::string_view(scalar.text).substr(start, range->size))};
    }
  }
  return scalar.span;
}

std::vector<Setting> flatten(const Node& settings, Diagnostics& diagnostics) {
  std::vector<Setting> leaves;
  collect(settings, "", leaves);
  std::set<std::string_view> seen;
  for (const Setting& leaf : leaves) {
    if (!seen.insert(leaf.name).second) {
      diagnostics.error("duplicate-key", leaf.node->key_span, "setting " + quoted(leaf.name) + " is given twice",
                        "remove one of them");
    }
  }
  return leaves;
}

}  // namespace penstock
