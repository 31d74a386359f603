#include "expr/unicode.hpp"

#include <unicode/casemap.h>
#include <unicode/utf8.h>

#include <algorithm>

#include "core/text.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr::unicode {
namespace {

using CaseMapping = std::int32_t (*)(const char*, std::uint32_t, const char*, std::int32_t, char*, std::int32_t,
                                     icu::Edits*, UErrorCode&);

/// `first` is `a` or `A`: the ASCII letters that change.
Result<std::string_view> map_case(std::string_view text, char first, CaseMapping mapping, Arena& arena) {
  char* out = arena.allocate<char>(text.size());
  if (std::ranges::all_of(text, is_ascii)) {
    std::ranges::transform(text, out, [first](char byte) {
      return byte >= first && byte < first + 26 ? static_cast<char>(byte ^ 0x20) : byte;
    });
    return std::string_view(out, text.size());
  }
  const auto size = static_cast<std::int32_t>(text.size());
  UErrorCode code = U_ZERO_ERROR;
  const std::int32_t needed = mapping("", 0, text.data(), size, out, size, nullptr, code);
  if (code == U_BUFFER_OVERFLOW_ERROR) {
    PENSTOCK_TRY(check_text_size(static_cast<std::size_t>(needed)));
    out = arena.allocate<char>(static_cast<std::size_t>(needed));
    code = U_ZERO_ERROR;
    mapping("", 0, text.data(), size, out, needed, nullptr, code);
  }
  if (code > U_ZERO_ERROR) return record_error(std::string("cannot change the letter case: ") + u_errorName(code));
  return std::string_view(out, static_cast<std::size_t>(needed));
}

/// The units of the character that this byte starts.
std::size_t units_of(char byte) {
  return !starts_character(byte) ? 0 : static_cast<unsigned char>(byte) < 0xF0 ? 1 : 2;
}

}  // namespace

Result<std::string_view> to_upper(std::string_view text, Arena& arena) {
  return map_case(text, 'a', icu::CaseMap::utf8ToUpper, arena);
}

Result<std::string_view> to_lower(std::string_view text, Arena& arena) {
  return map_case(text, 'A', icu::CaseMap::utf8ToLower, arena);
}

std::size_t utf16_length(std::string_view text) {
  std::size_t units = 0;
  for (const char byte : text) units += units_of(byte);
  return units;
}

Result<std::size_t> utf16_offset(std::string_view text, std::size_t units) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const std::size_t width = units_of(text[offset]);
    if (width > units) {
      if (units == 0) return offset;
      return record_error("the position is inside a character that counts as two UTF-16 units");
    }
    units -= width;
  }
  return text.size();
}

char32_t take_code_point(std::string_view& text) {
  std::size_t size = 0;
  UChar32 code = 0;
  U8_NEXT_UNSAFE(text, size, code);
  text.remove_prefix(size);
  return static_cast<char32_t>(code);
}

Status append_code_point(Buffer& out, char32_t code) {
  if (code > 0x10FFFF || U_IS_SURROGATE(code)) return record_error("an escape in the text names no Unicode character");
  char* const first = out.room(U8_MAX_LENGTH);
  std::size_t size = 0;
  U8_APPEND_UNSAFE(first, size, code);
  out.advance_to(first + size);
  return {};
}

}  // namespace penstock::expr::unicode
