#include <unicode/utf16.h>

#include <algorithm>
#include <array>

#include "core/number.hpp"
#include "core/text.hpp"
#include "expr/charset.hpp"
#include "expr/function_binding.hpp"
#include "expr/nodes.hpp"
#include "expr/text_scan.hpp"
#include "expr/unicode.hpp"

// The `str:` functions that escape and unescape.
namespace penstock::expr {
namespace {

using Text = std::string_view;

constexpr auto xml_entities = std::to_array<std::pair<char, Text>>(
    {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}});

/// Copies the bytes that are `plain`. At any other it calls `step`, which moves a little from there to the output.
Result<Text> rewrite(Text text, const ByteSet& plain, ValuePool& values, const auto& step) {
  Buffer& out = values.scratch();
  for (plain.move_run(text, out); !text.empty(); plain.move_run(text, out)) {
    PENSTOCK_TRY(step(text, out));
    PENSTOCK_TRY(check_text_size(out.size()));
  }
  return values.arena().copy(out.view());
}

char take_byte(Text& rest) {
  const char byte = rest.front();
  rest.remove_prefix(1);
  return byte;
}

/// Removes from `least` to `most` digits, or nothing.
std::optional<char32_t> take_code(Text& rest, int base, std::size_t least, std::size_t most) {
  const Text window = rest.substr(0, most);
  std::uint32_t code = 0;
  const auto [end, error] = std::from_chars(window.begin(), window.end(), code, base);
  const auto size = static_cast<std::size_t>(end - window.begin());
  if (error != std::errc() || size < least) return std::nullopt;
  rest.remove_prefix(size);
  return code;
}

/// Only escaped bytes are in the character set, so each run of them is converted by itself.
Result<Text> url_encode(Text text, const Charset& charset, ValuePool& values) {
  static constexpr ByteSet plain({.ranges = ByteSet::ascii_word, .also = "*-."});
  return rewrite(text, plain, values, [&](Text& rest, Buffer& out) -> Status {
    if (consume_prefix(rest, " ")) {
      out.append('+');
      return {};
    }
    const Text run(rest.begin(), std::ranges::find_if(rest, [](char byte) { return plain.has(byte) || byte == ' '; }));
    rest.remove_prefix(run.size());
    const Text bytes = PENSTOCK_TRY(charset.encode(run, values.arena()));
    PENSTOCK_TRY(check_text_size(out.size() + bytes.size() * 3));
    for (const char byte : bytes) append_percent_escape(out, byte);
    return {};
  });
}

Result<Text> url_decode(Text text, const Charset& charset, ValuePool& values) {
  static constexpr ByteSet plain({.ranges = ByteSet::every_byte, .except = "%+"});
  return rewrite(text, plain, values, [&](Text& rest, Buffer& out) -> Status {
    if (consume_prefix(rest, "+")) {
      out.append(' ');
      return {};
    }
    const std::size_t start = out.size();
    while (consume_prefix(rest, "%")) {
      const std::optional<char32_t> code = take_code(rest, 16, 2, 2);
      if (!code) return record_error("a `%` is not followed by two hex digits");
      out.append(static_cast<char>(*code));
    }
    const Text bytes = values.arena().copy(out.view().substr(start));
    out.truncate(start);
    out.append(PENSTOCK_TRY(charset.decode(bytes, values.arena())));
    return {};
  });
}

Result<Text> escape_xml(Text text, bool keeps_controls, ValuePool& values) {
  // Of the characters past ASCII, those that need a look start with one of two bytes.
  static constexpr ByteSet plain({.ranges = " \xFF", .also = "\t\n\r", .except = "&<>\"'\x7F\xC2\xEF"});
  return rewrite(text, plain, values, [&](Text& rest, Buffer& out) -> Status {
    const auto* const entity = std::ranges::find(xml_entities, rest.front(), &std::pair<char, Text>::first);
    const char32_t code = unicode::take_code_point(rest);
    const bool is_control = code < ' ' && !is_space(static_cast<char>(code));
    if (code == 0 || code == 0xFFFE || code == 0xFFFF || (is_control && !keeps_controls)) return {};
    if (entity != xml_entities.end()) {
      out.append(entity->second);
    } else if (is_control || (code >= 0x7F && code <= 0x9F && code != 0x85)) {
      out.append("&#");
      append_integer(out, std::uint32_t{code});
      out.append(';');
    } else {
      return unicode::append_code_point(out, code);
    }
    return {};
  });
}

constexpr ByteSet outside_entities({.ranges = ByteSet::every_byte, .except = "&"});
constexpr ByteSet outside_escapes({.ranges = ByteSet::every_byte, .except = "\\"});

Status unescape_xml(Text& rest, Buffer& out) {
  for (const auto& [character, entity] : xml_entities) {
    if (!consume_prefix(rest, entity)) continue;
    out.append(character);
    return {};
  }
  if (Text after = rest; consume_prefix(after, "&#")) {
    const int base = consume_prefix(after, "x") || consume_prefix(after, "X") ? 16 : 10;
    if (const auto code = take_code(after, base, 1, after.size()); code && consume_prefix(after, ";")) {
      rest = after;
      return unicode::append_code_point(out, *code);
    }
  }
  out.append(take_byte(rest));
  return {};
}

Result<char32_t> take_utf16_unit(Text& rest) {
  while (rest.starts_with('u')) rest.remove_prefix(1);
  const std::optional<char32_t> code = take_code(rest, 16, 4, 4);
  return code ? Result(*code) : record_error("a `\\u` is not followed by four hex digits");
}

Status unescape_java(Text& rest, Buffer& out) {
  rest.remove_prefix(1);  // The backslash.
  if (rest.starts_with('u')) {
    char32_t code = PENSTOCK_TRY(take_utf16_unit(rest));
    if (U16_IS_LEAD(code) && consume_prefix(rest, "\\u")) {
      const char32_t trail = PENSTOCK_TRY(take_utf16_unit(rest));
      if (U16_IS_TRAIL(trail)) code = static_cast<char32_t>(U16_GET_SUPPLEMENTARY(code, trail));
    }
    return unicode::append_code_point(out, code);
  }
  if (const auto octal = take_code(rest, 8, 1, rest < "4" ? 3 : 2)) return unicode::append_code_point(out, *octal);
  if (!rest.empty()) {
    const char letter = take_byte(rest);
    const std::size_t known = Text("btnfr").find(letter);
    out.append(known == Text::npos ? letter : Text("\b\t\n\f\r")[known]);
  }
  return {};
}

void declare_escape_functions(Library& library) {
  library
      .add("str:urlEncode", "text, charset", "Encoded as in a web form.",
           [](Scope& scope, Text text, const Charset& charset) { return url_encode(text, charset, scope.values); })
      .example("${str:urlEncode('a b/é', 'UTF-8')}", R"("a+b%2F%C3%A9")");
  library
      .add("str:urlDecode", "text, charset", "Decoded as from a web form.",
           [](Scope& scope, Text text, const Charset& charset) { return url_decode(text, charset, scope.values); })
      .example("${str:urlDecode('caf%E9+noir', 'ISO-8859-1')}", R"("café noir")");
  library
      .add("str:escapeXML10", "text", "Escaped for XML 1.0, without the control characters that it forbids.",
           [](Scope& scope, Text text) { return escape_xml(text, false, scope.values); })
      .example("${str:escapeXML10('a < b')}", R"("a &lt; b")");
  library
      .add("str:escapeXML11", "text", "Escaped for XML 1.1, with control characters as numbers and without NUL.",
           [](Scope& scope, Text text) { return escape_xml(text, true, scope.values); })
      .example("${str:escapeXML11(note)}", R"("a&#1;")", R"({"note":"a\u0001"})");
  library
      .add("str:unescapeXML", "text", "With XML's five entities and its numeric references resolved.",
           [](Scope& scope, Text text) { return rewrite(text, outside_entities, scope.values, unescape_xml); })
      .example("${str:unescapeXML('&lt;&#xE9;&nbsp;')}", R"("<é&nbsp;")");
  library
      .add("str:unescapeJava", "text", "With Java's backslash escapes resolved.",
           [](Scope& scope, Text text) { return rewrite(text, outside_escapes, scope.values, unescape_java); })
      .example(R"(${str:unescapeJava('a\\tb\\u00e9')})", R"("a\tbé")");
}
PENSTOCK_FUNCTIONS(expression, declare_escape_functions);

}  // namespace
}  // namespace penstock::expr
