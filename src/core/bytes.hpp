#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// Byte scanning for the inner loops of readers and writers. Nothing here reads outside its input.
namespace penstock::bytes {

template <class T>
T load(const char* from) {
  T loaded;
  std::memcpy(&loaded, from, sizeof loaded);
  return loaded;
}

/// Sixteen bytes. Comparing a block gives a block of 0 and -1, one lane a byte.
using Block = unsigned char __attribute__((vector_size(16)));

/// One bit for each lane of a comparison.
inline unsigned lanes(auto comparison) {
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(comparison)));
#else
  unsigned mask = 0;
  for (unsigned lane = 0; lane < sizeof(Block); ++lane) mask |= (comparison[lane] & 1U) << lane;
  return mask;
#endif
}

/// The index of the first byte at or after `from` that is one of `Wanted`, or the size of `text`.
template <char... Wanted>
std::size_t find_any(std::string_view text, std::size_t from) {
  for (; from + sizeof(Block) <= text.size(); from += sizeof(Block)) {
    const auto block = load<Block>(text.data() + from);
    const unsigned found = lanes(((block == static_cast<unsigned char>(Wanted)) | ...));
    if (found != 0) return from + static_cast<std::size_t>(std::countr_zero(found));
  }
  while (from < text.size() && ((text[from] != Wanted) && ...)) ++from;
  return from;
}

/// Equality without a call to memcmp for text as short as most field names.
inline bool equal(std::string_view left, std::string_view right) {
  const std::size_t size = left.size();
  if (size != right.size()) return false;
  const auto ends_match = [&]<class Word>(Word) {
    const std::size_t last = size - sizeof(Word);
    return ((load<Word>(left.data()) ^ load<Word>(right.data())) |
            (load<Word>(left.data() + last) ^ load<Word>(right.data() + last))) == 0;
  };
  if (size > 16 || size < 2) return left == right;
  if (size >= 8) return ends_match(std::uint64_t{});
  return size >= 4 ? ends_match(std::uint32_t{}) : ends_match(std::uint16_t{});
}

/// XXH3. Stored in state, so it must never change.
std::uint64_t hash(std::string_view text, std::uint64_t seed = 0);

}  // namespace penstock::bytes
