#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/bytes.hpp"
#include "core/result.hpp"
#include "state/packing.hpp"

// `file` is a File or a Content.
namespace penstock::file {

/// Recognises the first `size` bytes of a file by their start and their end, at a cost that does not grow with it.
struct Fingerprint {
  std::uint64_t size = 0;
  std::uint64_t head_size = 0;
  std::uint64_t head_hash = 0;
  std::uint64_t tail_size = 0;
  std::uint64_t tail_hash = 0;

  Result<bool> matches(auto& file) const {
    return size == 0 || (bytes::hash(PENSTOCK_TRY(file.read_at(0, head_size))) == head_hash &&
                         bytes::hash(PENSTOCK_TRY(file.read_at(size - tail_size, tail_size))) == tail_hash);
  }

  void pack(Packer& packer) const {
    packer.number(size).number(head_size).number(head_hash).number(tail_size).number(tail_hash);
  }
  static Fingerprint unpack(Unpacker& from) {
    return {from.number(), from.number(), from.number(), from.number(), from.number()};
  }
};

/// Keeps, of the bytes that pass, just those that a Fingerprint is made of.
class Trail {
 public:
  static constexpr std::size_t head_bytes = std::size_t{16} << 10;
  static constexpr std::size_t tail_bytes = std::size_t{4} << 10;

  /// As if the file's first `size` bytes had passed.
  static Result<Trail> of(auto& file, std::uint64_t size) {
    const std::size_t tail_size = std::min<std::uint64_t>(size, tail_bytes);
    Trail trail;
    trail.head_ = PENSTOCK_TRY(file.read_at(0, std::min<std::uint64_t>(size, head_bytes)));
    trail.tail_ = PENSTOCK_TRY(file.read_at(size - tail_size, tail_size));
    trail.size_ = size;
    return trail;
  }

  void append(std::string_view bytes);
  /// Goes on at `offset`, without the bytes between.
  void skip_to(std::uint64_t offset);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::string_view tail() const { return tail_; }
  [[nodiscard]] Fingerprint fingerprint() const;

 private:
  std::string head_;
  std::string tail_;
  std::uint64_t size_ = 0;
};

/// Appends `bytes` to `window`, and keeps only its last `Trail::tail_bytes`.
void slide_window(std::string& window, std::string_view bytes);

}  // namespace penstock::file
