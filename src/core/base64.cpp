#include "core/base64.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include "core/bytes.hpp"

namespace penstock::base64 {

void encode(std::string_view bytes, Buffer& out) {
  char* first = out.room(bytes.size() / 3 * 4 + 5);
  out.advance_to(first + EVP_EncodeBlock(reinterpret_cast<unsigned char*>(first),
                                         reinterpret_cast<const unsigned char*>(bytes.data()),
                                         static_cast<int>(bytes.size())));
}

Result<std::string_view> decode(std::string_view text, Arena& arena) {
  if (bytes::find_any<'\r', '\n'>(text, 0) != text.size()) {
    char* first = arena.allocate<char>(text.size());
    text = {first,
            std::ranges::remove_copy_if(text, first, [](char byte) { return byte == '\r' || byte == '\n'; }).out};
  }
  if (text.empty()) return text;

  // OpenSSL trims blanks and dashes at the ends, which shows in the size, and reads `=` anywhere as zero bits.
  const std::size_t padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  const std::size_t size = text.size() / 4 * 3;
  char* decoded = arena.allocate<char>(size);
  if (text.size() % 4 != 0 || bytes::find_any<'='>(text, 0) != text.size() - padding ||
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded), reinterpret_cast<const unsigned char*>(text.data()),
                      static_cast<int>(text.size())) != static_cast<int>(size)) {
    return record_error("the text is not padded base64");
  }
  return std::string_view(decoded, size - padding);
}

}  // namespace penstock::base64
