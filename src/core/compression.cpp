#include <isa-l/igzip_lib.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <stdexcept>

#include "core/text.hpp"
#include "core/transcoding.hpp"

namespace penstock {
namespace {

struct Release {
  void operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
  void operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }
};

template <class T>
std::unique_ptr<T, Release> owned(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, Release>(object);
}

Error damaged(std::string_view kind, std::string_view reason) {
  return fatal_error("the " + std::string(kind) + " data is damaged: " + std::string(reason),
                     "replace the file, or rename it if it is not compressed");
}

/// ISA-L counts bytes in 32 bits. Its level 1 is about four times as fast as libdeflate's 3, for a tenth more bytes.
void deflate_as(std::uint16_t wrapper, std::string_view bytes, Buffer& out) {
  struct Deflater {
    isal_zstream stream;
    std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> memory;
  };
  thread_local const auto deflater = std::make_unique<Deflater>();
  isal_zstream& stream = deflater->stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = deflater->memory.data();
  stream.level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  stream.gzip_flag = wrapper;
  stream.end_of_stream = 1;
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));  // It only reads them.
  stream.avail_in = static_cast<std::uint32_t>(bytes.size());
  // What does not shrink is stored, at five bytes for each 64 KiB.
  const std::size_t room = bytes.size() + bytes.size() / 1024 + 1024;
  char* const to = out.room(room);
  stream.next_out = reinterpret_cast<std::uint8_t*>(to);
  stream.avail_out = static_cast<std::uint32_t>(room);
  if (isal_deflate_stateless(&stream) != COMP_OK) throw std::logic_error("deflated bytes do not fit their bound");
  out.advance_to(to + stream.total_out);
}

class Gunzip final : public Transcoder {
 public:
  Gunzip() {
    constexpr int gzip_only = 16;
    if (inflateInit2(&stream_, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  Result<std::size_t> convert(std::string_view& input, char* to, std::size_t room) override {
    stream_.next_out = reinterpret_cast<Bytef*>(to);
    stream_.avail_out = static_cast<uInt>(room);
    int code = Z_OK;
    while (stream_.avail_out > 0 && (code == Z_OK || code == Z_STREAM_END)) {
      // As gzip does, pass over the zeros that pad some files after a member.
      if (!is_midway()) input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
      stream_.avail_in = static_cast<uInt>(input.size());
      code = inflate(&stream_, Z_NO_FLUSH);
      input.remove_prefix(input.size() - stream_.avail_in);
      if (code == Z_STREAM_END) inflateReset(&stream_);
    }
    const std::size_t written = room - stream_.avail_out;
    if (written > 0 || code == Z_BUF_ERROR) return written;
    return damaged("gzip", stream_.msg != nullptr ? stream_.msg : zError(code));
  }

  [[nodiscard]] bool is_midway() const override { return stream_.total_in > 0; }

 private:
  z_stream stream_{};
};

class Unzstd final : public Transcoder {
 public:
  Result<std::size_t> convert(std::string_view& input, char* to, std::size_t room) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer out{to, room, 0};
    while (out.pos == 0 && (from.pos < from.size || is_midway_)) {
      const std::size_t used = from.pos;
      const std::size_t code = ZSTD_decompressStream(context_.get(), &out, &from);
      if (ZSTD_isError(code) != 0) return damaged("zstd", ZSTD_getErrorName(code));
      is_midway_ = code != 0;
      if (from.pos == used) break;
    }
    input.remove_prefix(from.pos);
    return out.pos;
  }

  [[nodiscard]] bool is_midway() const override { return is_midway_; }

 private:
  std::unique_ptr<ZSTD_DCtx, Release> context_ = owned(ZSTD_createDCtx());
  bool is_midway_ = false;
};

}  // namespace

Compression compression_of(std::string_view path) {
  const std::string ending = to_lower(path.substr(std::min(path.rfind('.'), path.size())));
  return ending == ".gz" ? Compression::gzip : ending == ".zst" ? Compression::zstd : Compression::none;
}

void compress(Compression compression, std::string_view bytes, Buffer& out) {
  if (compression == Compression::gzip) {
    constexpr std::size_t member_bytes = std::size_t{1} << 30;
    do {
      deflate_as(IGZIP_GZIP, bytes.substr(0, member_bytes), out);
      bytes.remove_prefix(std::min(bytes.size(), member_bytes));
    } while (!bytes.empty());
  } else if (compression == Compression::zstd) {
    thread_local const auto context = owned(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    const std::size_t room = ZSTD_compressBound(bytes.size());
    char* const to = out.room(room);
    const std::size_t size = ZSTD_compress2(context.get(), to, room, bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));  // Only for lack of memory.
    out.advance_to(to + size);
  } else {
    out.append(bytes);
  }
}

void append_deflated(std::string_view bytes, Buffer& out) { deflate_as(IGZIP_DEFLATE, bytes, out); }

std::unique_ptr<Transcoder> make_decompressor(Compression compression) {
  if (compression == Compression::gzip) return std::make_unique<Gunzip>();
  return std::make_unique<Unzstd>();
}

}  // namespace penstock
