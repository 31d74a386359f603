#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/buffer.hpp"
#include "core/result.hpp"

namespace penstock {

/// Turns one stream of bytes into another, a piece at a time and in constant memory.
class Transcoder {
 public:
  virtual ~Transcoder() = default;

  /// Removes what it uses from `input`, and gives the number of bytes written: 0 once it needs more input. All that
  /// precedes bad input comes out before the error does.
  virtual Result<std::size_t> convert(std::string_view& input, char* to, std::size_t room) = 0;
  /// Whether input that ended here would be cut short.
  [[nodiscard]] virtual bool is_midway() const = 0;
};

enum class Compression : std::uint8_t { none, gzip, zstd };

/// By the ending, `.gz` or `.zst`.
Compression compression_of(std::string_view path);
/// Appends one gzip member or zstd frame. Any number of them in a row read as one stream.
void compress(Compression compression, std::string_view bytes, Buffer& out);
/// Appends a bare deflate stream of up to 2 GiB of `bytes`.
void append_deflated(std::string_view bytes, Buffer& out);
/// Requires a compression other than none.
std::unique_ptr<Transcoder> make_decompressor(Compression compression);

/// Converts to UTF-8. Gives null for UTF-8 itself, and a config error for a name that ICU does not know.
Result<std::unique_ptr<Transcoder>> make_charset_decoder(const std::string& charset);
/// The charset that a byte-order mark at the start of `head` names; empty if there is none.
std::string charset_by_mark(std::string_view head);

}  // namespace penstock
