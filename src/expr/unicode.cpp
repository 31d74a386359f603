#include "expr/unicode.hpp"

#include <unicode/casemap.h>
#include <unicode/utf8.h>

#include <array>
#include <bit>
#include <cstring>

#include "core/bytes.hpp"
#include "core/text.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr::unicode {
namespace {

using CaseMapping = std::int32_t (*)(const char*, std::uint32_t, const char*, std::int32_t, char*, std::int32_t,
                                     icu::Edits*, UErrorCode&);

using bytes::Block;

/// `first` is `a` or `A`: the letters that change. False if the text is not all ASCII.
bool map_ascii_case(std::string_view text, unsigned char first, char* out) {
  std::size_t at = 0;
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    const auto block = bytes::load<Block>(text.data() + at);
    if (bytes::lanes(block >= 0x80) != 0) return false;
    const Block mapped = block - first < 26 ? block ^ 0x20 : block;
    std::memcpy(out + at, &mapped, sizeof mapped);
  }
  for (; at < text.size() && is_ascii(text[at]); ++at)
    out[at] = static_cast<char>(text[at] >= first && text[at] < first + 26 ? text[at] ^ 0x20 : text[at]);
  return at == text.size();
}

Result<std::string_view> map_case(std::string_view text, unsigned char first, CaseMapping mapping, Arena& arena) {
  char* out = arena.allocate<char>(text.size());
  if (map_ascii_case(text, first, out)) return std::string_view(out, text.size());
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

/// The sum of `units_of` over the block at `first`.
std::size_t units_of_block(const char* first) {
  const auto block = bytes::load<Block>(first);
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(-((block & 0xC0) != 0x80) - (block >= 0xF0));
  return (halves[0] + halves[1]) * 0x0101010101010101 >> 56;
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
  for (; text.size() >= sizeof(Block); text.remove_prefix(sizeof(Block))) units += units_of_block(text.data());
  for (const char byte : text) units += units_of(byte);
  return units;
}

Result<std::size_t> utf16_offset(std::string_view text, std::size_t units) {
  if (units >= text.size()) return text.size();  // No character has more units than bytes.
  std::size_t offset = 0;
  for (; offset + sizeof(Block) <= text.size() && units >= 2 * sizeof(Block); offset += sizeof(Block))
    units -= units_of_block(text.data() + offset);
  for (; offset < text.size(); ++offset) {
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
