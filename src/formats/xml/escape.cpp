#include "formats/xml/escape.hpp"

#include <fmt/core.h>
#include <unicode/utf8.h>

#include <array>

#include "core/text.hpp"
#include "formats/xml/parser.hpp"

namespace penstock::xml {
namespace {

using ByteSet = std::array<bool, 256>;

/// With control characters, and the first byte of U+FFFE and U+FFFF.
constexpr ByteSet special_bytes(std::string_view markup) {
  ByteSet set{};
  for (std::size_t byte = 0; byte < ' '; ++byte) set[byte] = true;
  for (const char byte : markup) set[static_cast<unsigned char>(byte)] = true;
  set[0xEF] = true;
  return set;
}
constexpr ByteSet special_in_text = special_bytes("<>&");
constexpr ByteSet special_in_attribute = special_bytes("<>&\"");

Error cannot_hold(unsigned code_point) {
  return record_error(fmt::format("XML cannot hold the character U+{:04X}", code_point),
                      "remove it in an expression step, or encode the text as base64");
}

/// Line breaks are escaped in text too, which keeps a record on one line.
Status append_special(Buffer& out, std::string_view rest) {
  switch (rest.front()) {
    case '<': out.append("&lt;"); return {};
    case '>': out.append("&gt;"); return {};
    case '&': out.append("&amp;"); return {};
    case '"': out.append("&quot;"); return {};
    case '\t': out.append("&#9;"); return {};
    case '\n': out.append("&#10;"); return {};
    case '\r': out.append("&#13;"); return {};
    case '\xEF':
      if (rest.starts_with("\xEF\xBF\xBE")) return cannot_hold(0xFFFE);
      if (rest.starts_with("\xEF\xBF\xBF")) return cannot_hold(0xFFFF);
      out.append(rest.front());
      return {};
    default: return cannot_hold(static_cast<unsigned>(rest.front()));
  }
}

Status append_escaped(Buffer& out, std::string_view text, const ByteSet& special) {
  while (true) {
    std::size_t plain = 0;
    while (plain < text.size() && !special[static_cast<unsigned char>(text[plain])]) ++plain;
    out.append(text.substr(0, plain));
    if (plain == text.size()) return {};
    PENSTOCK_TRY(append_special(out, text.substr(plain)));
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

Status append_text(Buffer& out, std::string_view text) { return append_escaped(out, text, special_in_text); }

Status append_attribute_text(Buffer& out, std::string_view text) {
  return append_escaped(out, text, special_in_attribute);
}

Status append_declaration(Buffer& out, const Binding& binding) {
  out.append(binding.prefix.empty() ? " xmlns" : " xmlns:");
  out.append(binding.prefix);
  out.append("=\"");
  PENSTOCK_TRY(append_attribute_text(out, binding.uri));
  out.append('"');
  return {};
}

std::string to_local_name(std::string_view text) {
  if (is_local_name(text)) return std::string(text);
  if (text.empty()) return "_";
  std::string name;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    UChar32 code_point = 0;
    U8_NEXT_UNSAFE(text, at, code_point);
    const std::string character(text.substr(start, at - start));
    name += is_local_name(start == 0 ? character : "_" + character) ? character : fmt::format("_x{:04X}_", code_point);
  }
  return name;
}

}  // namespace penstock::xml
