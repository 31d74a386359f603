#include "formats/kcop/encodings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base64.hpp"
#include "core/number.hpp"
#include "expr/coercion.hpp"

namespace penstock::kcop {
namespace {

/// For each byte that has a short escape, the letter after the backslash.
constexpr auto escape_letters = [] {
  constexpr std::string_view bytes = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  std::array<char, 256> all{};
  for (std::size_t index = 0; index < bytes.size(); ++index)
    all[static_cast<unsigned char>(bytes[index])] = letters[index];
  return all;
}();

inline char* write_escape(char* to, unsigned char code) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  *to++ = '\\';
  if (escape_letters[code] != 0) {
    *to++ = escape_letters[code];
    return to;
  }
  to = std::copy_n("u00", 3, to);
  *to++ = hex[code >> 4];
  *to++ = hex[code & 15];
  return to;
}

/// Bytes are a string with one code point for each.
template <bool is_bytes>
void append_string(Buffer& out, std::string_view content) {
  // Room is made a piece at a time, so that a large value does not reserve six times its size.
  constexpr std::size_t piece_size = 4096;
  constexpr std::size_t longest_escape = 6;
  out.append('"');
  for (std::size_t start = 0; start < content.size(); start += piece_size) {
    const std::string_view piece = content.substr(start, piece_size);
    char* to = out.room(piece.size() * longest_escape);
    for (const char byte : piece) {
      const auto code = static_cast<unsigned char>(byte);
      if (code < 0x20 || byte == '"' || byte == '\\') [[unlikely]] {
        to = write_escape(to, code);
      } else if (is_bytes && code >= 0x80) {
        *to++ = static_cast<char>(0xC0 | code >> 6);
        *to++ = static_cast<char>(0x80 | (code & 0x3F));
      } else {
        *to++ = byte;
      }
    }
    out.advance_to(to);
  }
  out.append('"');
}

void append_number_or_boolean(Buffer& out, Value datum) {
  switch (datum.type()) {
    case Type::integer: return append_integer(out, datum.integer());
    case Type::floating: return expr::append_java_float(out, datum.floating(), datum.is_single());
    default: return out.append(datum.boolean() ? "true" : "false");
  }
}

}  // namespace

void append_json(Buffer& out, Value datum) {
  if (datum.is(Type::text)) return append_string<false>(out, datum.chars());
  if (datum.is(Type::bytes)) return append_string<true>(out, datum.chars());
  if (datum.is(Type::floating) && !std::isfinite(datum.floating())) {
    return append_string<false>(out, name_of_non_finite(datum.floating()));
  }
  append_number_or_boolean(out, datum);
}

std::string json_string(std::string_view text) {
  Buffer out;
  append_string<false>(out, text);
  return std::string(out.view());
}

std::string_view text_of(Value datum, Buffer& spare) {
  if (datum.is(Type::text)) return datum.chars();
  spare.clear_and_trim();
  datum.is(Type::bytes) ? base64::encode(datum.chars(), spare) : append_number_or_boolean(spare, datum);
  return spare.view();
}

void append_csv(Buffer& out, std::string_view text, const Delimiters& delimiters) {
  const std::string_view field = delimiters.field;
  const std::string_view character = delimiters.character.empty() ? field : delimiters.character;
  char* to = out.room(2 * text.size());
  for (; !text.empty(); text.remove_prefix(1)) {
    const char byte = text.front();
    const auto starts = [&](std::string_view delimiter) { return byte == delimiter[0] && text.starts_with(delimiter); };
    if (byte == '\\' || starts(field) || starts(character)) *to++ = '\\';
    *to++ = byte;
  }
  out.advance_to(to);
}

}  // namespace penstock::kcop
