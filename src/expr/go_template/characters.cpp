#include "expr/go_template/characters.hpp"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <bit>

#include "expr/text_scan.hpp"
#include "expr/unicode.hpp"

namespace penstock::expr::go {

char32_t wide::take_character(std::string_view& rest) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(rest.data());
  std::size_t size = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, size, rest.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions): within ICU's macro.
  rest.remove_prefix(code < 0 ? 1 : size);
  return code < 0 ? replacement_character : static_cast<char32_t>(code);
}

char32_t take_last_character(std::string_view& rest) {
  std::size_t start = rest.size() - 1;
  while (start > 0 && rest.size() - start < U8_MAX_LENGTH && !starts_character(rest[start])) --start;
  std::string_view last = rest.substr(start);
  const char32_t code = take_character(last);
  rest = rest.substr(0, last.empty() ? start : rest.size() - 1);
  return last.empty() ? code : replacement_character;
}

void wide::append_character(Buffer& out, char32_t code) {
  if (!unicode::append_code_point(out, code).ok()) append_character(out, replacement_character);
}

char32_t wide::upper_case(char32_t code) { return static_cast<char32_t>(u_toupper(static_cast<UChar32>(code))); }
char32_t wide::lower_case(char32_t code) { return static_cast<char32_t>(u_tolower(static_cast<UChar32>(code))); }
bool wide::is_white_space(char32_t code) { return u_isUWhiteSpace(static_cast<UChar32>(code)) != 0; }

bool is_printable(char32_t code) {
  return code == ' ' || (U_GET_GC_MASK(static_cast<UChar32>(code)) & (U_GC_C_MASK | U_GC_Z_MASK)) == 0;
}

void append_escape(Buffer& out, char letter, std::uint32_t code, int digits, bool is_upper) {
  const std::string_view alphabet = is_upper ? "0123456789ABCDEF" : "0123456789abcdef";
  out.append('\\');
  out.append(letter);
  for (int digit = std::max(digits, (static_cast<int>(std::bit_width(code)) + 3) / 4) - 1; digit >= 0; --digit)
    out.append(alphabet[(code >> (4 * digit)) % 16]);
}

void append_quoted(Buffer& out, std::string_view bytes, char quote, bool ascii_only) {
  static constexpr ByteSet plain({.ranges = ByteSet::printable_ascii, .except = "\\'\"`"});
  out.append(quote);
  for (plain.move_run(bytes, out); !bytes.empty(); plain.move_run(bytes, out)) {
    const std::string_view before = bytes;
    const std::uint32_t code = take_character(bytes);
    const bool is_one_byte = before.size() - bytes.size() == 1;
    if (before.front() == quote || code == '\\') {
      out.append('\\');
      out.append(before.front());
    } else if (code >= '\a' && code <= '\r') {
      out.append('\\');
      out.append(escape_letters[code - '\a']);
    } else if (is_one_byte && (code < ' ' || code > '~')) {
      append_escape(out, 'x', static_cast<unsigned char>(before.front()), 2);
    } else if (is_one_byte || (is_printable(code) && !ascii_only)) {
      append_character(out, code);
    } else {
      append_escape(out, code > 0xFFFF ? 'U' : 'u', code, code > 0xFFFF ? 8 : 4);
    }
  }
  out.append(quote);
}

}  // namespace penstock::expr::go
