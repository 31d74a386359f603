#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/file.hpp"
#include "state/packing.hpp"

namespace penstock::file {

/// Recognises the first `size` bytes of a file by their start and their end, at a cost that does not grow with it.
struct Fingerprint {
  std::uint64_t size = 0;
  std::uint64_t head_size = 0;
  std::uint64_t tail_size = 0;
  std::uint64_t hash = 0;

  [[nodiscard]] Result<bool> matches(const File& file) const;

  void pack(Packer& packer) const { packer.number(size).number(head_size).number(tail_size).number(hash); }
  static Fingerprint unpack(Unpacker& from) { return {from.number(), from.number(), from.number(), from.number()}; }
};

/// Keeps, of the bytes that pass, just those that a Fingerprint is made of.
class Trail {
 public:
  /// As if the file's first `size` bytes had passed.
  static Result<Trail> of(const File& file, std::uint64_t size);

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

/// Appends `bytes` to `window`, and keeps only its last few kilobytes.
void slide_window(std::string& window, std::string_view bytes);

}  // namespace penstock::file
