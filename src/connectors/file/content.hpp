#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/file/decoding.hpp"
#include "connectors/file/fingerprint.hpp"
#include "core/file.hpp"

namespace penstock::file {

/// A regular file's bytes as a format sees them: decompressed, and in UTF-8. Offsets count those bytes.
///
/// Where the file needs converting it is read from front to back. The head and the latest bytes are kept, which is all
/// that fingerprints ask for; any other step back starts over.
class Content {
 public:
  /// With no `choose`, the charset is left alone.
  Content(File file, Compression compression, ChooseTranscoder choose)
      : file_(std::move(file)), compression_(compression), choose_(std::move(choose)) {}
  Content(const Content&) = delete;
  Content& operator=(const Content&) = delete;

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] bool is_compressed() const { return compression_ != Compression::none; }

  /// Known once something was read.
  [[nodiscard]] bool is_converted() const { return !is_plain_; }

  /// Reads no further than `size` bytes of the file from now on, and forgets what it knew if the file was rewritten.
  Status look(std::uint64_t size);

  /// Gives fewer than `count` bytes only at the end.
  Result<std::size_t> read_at(std::uint64_t offset, char* to, std::size_t count);
  Result<std::string> read_at(std::uint64_t offset, std::size_t count);

  [[nodiscard]] bool may_have_more_after(std::uint64_t offset) const;
  /// Whether the file ends within a compressed block or a character. Known once all was read.
  [[nodiscard]] bool is_cut_short() const;
  /// In bytes of the file itself.
  [[nodiscard]] std::uint64_t unread_after(std::uint64_t offset) const;

 private:
  struct Conversion {
    std::optional<DecodingReader> decompressed;
    std::optional<DecodingReader> text;
    Trail raw;  // What was read of the file.
    std::uint64_t offset = 0;
    std::string head;
    std::string latest;
    bool at_end = false;
  };

  /// Decides, once the file has bytes to tell by, whether they need converting.
  Status prepare();
  void start_conversion();
  Result<std::size_t> read_raw(std::uint64_t offset, char* to, std::size_t count);
  Result<std::size_t> convert_next(char* to, std::size_t count);

  File file_;
  Compression compression_;
  ChooseTranscoder choose_;
  std::uint64_t size_ = UINT64_MAX;
  bool is_plain_ = false;
  std::unique_ptr<Conversion> conversion_;
};

}  // namespace penstock::file
