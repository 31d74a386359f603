#include <algorithm>
#include <vector>

#include "expr/function_binding.hpp"
#include "expr/nodes.hpp"
#include "expr/regex.hpp"
#include "expr/text_scan.hpp"
#include "expr/unicode.hpp"

namespace penstock::expr {
namespace {

using Kind = DeclaredType::Kind;
using Text = std::string_view;

std::size_t find_last(Text text, Text part, Buffer& scratch) {
  char* const first = scratch.room(text.size() + part.size());
  char* const middle = std::ranges::reverse_copy(text, first).out;
  const std::size_t from_end = find_part({first, middle}, {middle, std::ranges::reverse_copy(part, middle).out});
  return from_end == Text::npos ? from_end : text.size() - from_end - part.size();
}

std::int32_t position_of(Text text, std::size_t offset) {
  return offset == Text::npos ? -1 : static_cast<std::int32_t>(unicode::utf16_length(text.substr(0, offset)));
}

Result<Text> substring(Text text, std::int64_t from, std::int64_t to) {
  if (from < 0 || to < 0) return record_error("a position is negative");
  if (from > to) return record_error("the start is after the end");
  text.remove_prefix(PENSTOCK_TRY(unicode::utf16_offset(text, static_cast<std::size_t>(from))));
  return text.substr(0, PENSTOCK_TRY(unicode::utf16_offset(text, static_cast<std::size_t>(to - from))));
}

Text trimmed(Text text) {
  const auto is_blank = [](char byte) { return static_cast<unsigned char>(byte) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

Result<Text> replace(Text text, Text old, Text replacement, ValuePool& values) {
  Buffer& out = values.scratch();
  for (std::size_t at = find_part(text, old); at != Text::npos; at = find_part(text, old)) {
    PENSTOCK_TRY(check_text_size(out.size() + at + replacement.size()));
    out.append(text.substr(0, at));
    out.append(replacement);
    text.remove_prefix(at + old.size());
    if (!old.empty()) continue;
    // Empty text is found around each character.
    if (text.empty()) break;
    PENSTOCK_TRY(unicode::append_code_point(out, unicode::take_code_point(text)));
  }
  out.append(text);
  return values.arena().copy(out.view());
}

/// Trimmed, and none empty. The result holds until the next call.
Result<std::span<Value>> pieces_of(Text text, Text separator) {
  if (separator.empty()) return record_error("the separator is empty");
  thread_local std::vector<Value> pieces;
  pieces.clear();
  while (!text.empty()) {
    const Text piece = text.substr(0, find_part(text, separator));
    if (!trimmed(piece).empty()) pieces.push_back(Value::of_text(trimmed(piece)));
    text.remove_prefix(std::min(text.size(), piece.size() + separator.size()));
  }
  return std::span(pieces);
}

Result<Value> split_pairs(Text text, Text separator, Text between, ValuePool& values) {
  if (between.empty()) return record_error("the separator is empty");
  const std::span<Value> pieces = PENSTOCK_TRY(pieces_of(text, separator));
  const std::span names(values.arena().allocate<Text>(pieces.size()), pieces.size());
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Text piece = pieces[index].chars();
    const std::size_t at = find_part(piece, between);
    if (at == Text::npos) return record_error("a piece has no separator between key and value");
    names[index] = piece.substr(0, at);
    pieces[index] = Value::of_text(piece.substr(at + between.size()));
  }
  return values.map(*PENSTOCK_TRY(values.shape(names)), pieces);
}

void declare_string_tests(Library& library) {
  library
      .add("str:length", "text", "The length in UTF-16 units, which all positions count too.",
           [](Scope&, Text text) { return position_of(text, text.size()); })
      .example("${str:length('Zürich')}", "6");
  library
      .add("str:indexOf", "text, part", "Where `part` first starts, counted from 0; or -1.",
           [](Scope&, Text text, Text part) { return position_of(text, find_part(text, part)); })
      .example("${str:indexOf('é-b-c', '-')}", "1");
  library
      .add("str:lastIndexOf", "text, part", "Where `part` last starts; or -1.",
           [](Scope& scope, Text text, Text part) {
             return position_of(text, find_last(text, part, scope.values.scratch()));
           })
      .example("${str:lastIndexOf('é->b->c', '->')}", "4");
  library
      .add("str:contains", "text, part", "Whether `part` is in the text.",
           [](Scope&, Text text, Text part) { return find_part(text, part) != Text::npos; })
      .example("${str:contains('penstock', 'stock')}", "true");
  library
      .add("str:startsWith", "text, part", "Whether the text starts with `part`.",
           [](Scope&, Text text, Text part) { return text.starts_with(part); })
      .example("${str:startsWith('penstock', 'pen')}", "true");
  library
      .add("str:endsWith", "text, part", "Whether the text ends with `part`.",
           [](Scope&, Text text, Text part) { return text.ends_with(part); })
      .example("${str:endsWith('penstock', 'pen')}", "false");
  library
      .add("str:isNullOrEmpty", "text", "Whether it is null or has no characters.",
           [](Scope&, Text text) { return text.empty(); })
      .example("${str:isNullOrEmpty(null)}", "true");
}
PENSTOCK_FUNCTIONS(expression, declare_string_tests);

void declare_string_edits(Library& library) {
  library
      .add("str:substring", "text, from, to", "From one position up to another, or to the end if that comes first.",
           [](Scope&, Text text, std::int64_t from, std::int64_t to) { return substring(text, from, to); })
      .example("${str:substring('penstock', 3, 99)}", R"("stock")");
  library
      .add("str:truncate", "text, length", "The start of the text. Cutting a character in two is an error.",
           [](Scope&, Text text, std::int64_t length) { return substring(text, 0, length); })
      .example("${str:truncate('Zürich', 3)}", R"("Zür")");
  library
      .add("str:concat", "first, second", "Both texts, joined.",
           [](Scope& scope, Text first, Text second) -> Result<Text> {
             PENSTOCK_TRY(check_text_size(first.size() + second.size()));
             char* const start = scope.values.arena().allocate<char>(first.size() + second.size());
             return Text(start, std::ranges::copy(second, std::ranges::copy(first, start).out).out);
           })
      .example("${str:concat('no. ', 7)}", R"("no. 7")");
  library
      .add("str:trim", "text", "Without spaces and control characters at either end.",
           [](Scope&, Text text) { return trimmed(text); })
      .example("${str:trim('  a b ')}", R"("a b")");
  library
      .add("str:toUpper", "text", "In upper case.",
           [](Scope& scope, Text text) { return unicode::to_upper(text, scope.values.arena()); })
      .example("${str:toUpper('Straße')}", R"("STRASSE")");
  library
      .add("str:toLower", "text", "In lower case.",
           [](Scope& scope, Text text) { return unicode::to_lower(text, scope.values.arena()); })
      .example("${str:toLower('ÉCOLE')}", R"("école")");
  library
      .add("str:replace", "text, old, new", "With each `old` replaced.",
           [](Scope& scope, Text text, Text old, Text replacement) {
             return replace(text, old, replacement, scope.values);
           })
      .example("${str:replace('1.2.3', '.', '-')}", R"("1-2-3")");
  library
      .add("str:split", "text, separator", "The pieces between separators, trimmed, without the empty ones.",
           [](Scope& scope, Text text, Text separator) -> Result<Value> {
             return scope.values.list(PENSTOCK_TRY(pieces_of(text, separator)));
           })
      .returns(Kind::list)
      .example("${str:split('a, b,,c', ',')}", R"(["a","b","c"])");
  library
      .add("str:splitKV", "text, separator, between", "The pieces as a map, in order; `between` ends each key.",
           [](Scope& scope, Text text, Text separator, Text between) -> Result<Value> {
             return PENSTOCK_TRY(split_pairs(text, separator, between, scope.values))
                 .annotated(annotation_for(Kind::map));
           })
      .returns(Kind::map)
      .example("${str:splitKV('b=1&a=2', '&', '=')}", R"({"b":"1","a":"2"})");
}
PENSTOCK_FUNCTIONS(expression, declare_string_edits);

void declare_regex_functions(Library& library) {
  library
      .add("str:matches", "text, regex", "Whether all of the text matches.",
           [](Scope&, Text text, const Regex& regex) { return regex.matches(text); })
      .example(R"(${str:matches('A-17', '[A-Z]-\\d+')})", "true");
  library
      .add("str:regExCapture", "text, regex, group", "A group of the first match, or null.",
           [](Scope&, Text text, const Regex& regex, std::int64_t group) { return regex.capture(text, group); })
      .example("${str:regExCapture('id=17;', 'id=([0-9]+)', 1)}", R"("17")");
  library
      .add("str:replaceAll", "text, regex, new", "With each match replaced. In `new`, `$1` is the first group.",
           [](Scope& scope, Text text, const Regex& regex, Text replacement) -> Result<Text> {
             Buffer& out = scope.values.scratch();
             PENSTOCK_TRY(regex.replace_all(text, replacement, out));
             return scope.values.arena().copy(out.view());
           })
      .example("${str:replaceAll('Doe, Jo', '(.+), (.+)', '$2 $1')}", R"("Jo Doe")");
}
PENSTOCK_FUNCTIONS(expression, declare_regex_functions);

}  // namespace
}  // namespace penstock::expr
