#include "expr/go_template/characters.hpp"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "expr/unicode.hpp"

namespace penstock::expr::go {

char32_t take_character(std::string_view& rest) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(rest.data());
  std::size_t size = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, size, rest.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions): within ICU's macro.
  rest.remove_prefix(code < 0 ? 1 : size);
  return code < 0 ? replacement_character : static_cast<char32_t>(code);
}

void append_character(Buffer& out, char32_t code) {
  if (!unicode::append_code_point(out, code).ok()) append_character(out, replacement_character);
}

char32_t upper_case(char32_t code) { return static_cast<char32_t>(u_toupper(static_cast<UChar32>(code))); }
char32_t lower_case(char32_t code) { return static_cast<char32_t>(u_tolower(static_cast<UChar32>(code))); }
bool is_white_space(char32_t code) { return u_isUWhiteSpace(static_cast<UChar32>(code)) != 0; }

bool is_printable(char32_t code) {
  return code == ' ' || (U_GET_GC_MASK(static_cast<UChar32>(code)) & (U_GC_C_MASK | U_GC_Z_MASK)) == 0;
}

void append_quoted(Buffer& out, std::string_view bytes, char quote, bool ascii_only) {
  out.append(quote);
  while (!bytes.empty()) {
    const std::string_view before = bytes;
    const std::uint32_t code = take_character(bytes);
    const bool is_one_byte = before.size() - bytes.size() == 1;
    if (before.front() == quote || code == '\\') {
      out.append(fmt::format("\\{}", before.front()));
    } else if (code >= '\a' && code <= '\r') {
      out.append(fmt::format("\\{}", escape_letters[code - '\a']));
    } else if (is_one_byte && (code < ' ' || code > '~')) {
      out.append(fmt::format("\\x{:02x}", static_cast<unsigned char>(before.front())));
    } else if (is_one_byte || (is_printable(code) && !ascii_only)) {
      append_character(out, code);
    } else {
      out.append(code > 0xFFFF ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code));
    }
  }
  out.append(quote);
}

}  // namespace penstock::expr::go
