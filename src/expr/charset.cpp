#include "expr/charset.hpp"

#include <unicode/ucnv.h>

#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr {
namespace {

/// Calls `convert` a second time only if the result is over twice as long as the input.
Result<std::string_view> transcode(std::string_view input, Arena& arena, const char* failure, const auto& convert) {
  constexpr std::size_t most_room = std::numeric_limits<std::int32_t>::max();
  for (std::size_t room = std::min(input.size() * 2 + 4, most_room);;) {
    char* const first = arena.allocate<char>(room);
    UErrorCode code = U_ZERO_ERROR;
    const auto size = static_cast<std::size_t>(convert(first, static_cast<std::int32_t>(room), &code));
    if (code > U_ZERO_ERROR && code != U_BUFFER_OVERFLOW_ERROR) return record_error(failure);
    PENSTOCK_TRY(check_text_size(size));
    if (size <= room) return std::string_view(first, size);
    room = size;
  }
}

}  // namespace

Result<Charset> Charset::parse(std::string_view name) {
  const std::string lower = to_lower(name);
  Charset charset;
  if (lower == "utf-8" || lower == "utf8") return charset;
  UErrorCode code = U_ZERO_ERROR;
  // ICU would take any other name for a file. Its second version of UTF-16 is Java's: big-endian, with a mark.
  if (ucnv_countAliases(lower.c_str(), &code) > 0) {
    charset.converter_.reset(ucnv_open(lower == "utf-16" ? "UTF-16,version=2" : lower.c_str(), &code), ucnv_close);
  }
  if (!charset.converter_) return record_error("unknown character set", "use a name such as UTF-8 or ISO-8859-1");
  ucnv_setFromUCallBack(charset.converter_.get(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &code);
  ucnv_setToUCallBack(charset.converter_.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &code);
  return charset;
}

Result<std::string_view> Charset::encode(std::string_view text, Arena& arena) const {
  if (!converter_ || text.empty()) return text;
  return transcode(text, arena, "the character set cannot hold the text",
                   [&](char* out, std::int32_t room, UErrorCode* code) {
                     return ucnv_fromAlgorithmic(converter_.get(), UCNV_UTF8, out, room, text.data(),
                                                 static_cast<std::int32_t>(text.size()), code);
                   });
}

Result<std::string_view> Charset::decode(std::string_view bytes, Arena& arena) const {
  constexpr const char* failure = "the bytes are not text in that character set";
  if (!converter_ || bytes.empty()) return is_utf8(bytes) ? Result(bytes) : record_error(failure);
  return transcode(bytes, arena, failure, [&](char* out, std::int32_t room, UErrorCode* code) {
    return ucnv_toAlgorithmic(UCNV_UTF8, converter_.get(), out, room, bytes.data(),
                              static_cast<std::int32_t>(bytes.size()), code);
  });
}

}  // namespace penstock::expr
