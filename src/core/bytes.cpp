#include "core/bytes.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace penstock::bytes {

std::uint64_t hash(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

}  // namespace penstock::bytes
