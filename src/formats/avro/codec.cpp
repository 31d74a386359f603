#include "formats/avro/codec.hpp"

#include <libdeflate.h>
#include <snappy.h>

#include <algorithm>
#include <memory>
#include <new>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "core/transcoding.hpp"
#include "formats/avro/wire.hpp"

namespace penstock::avro {
namespace {

constexpr std::size_t first_room = std::size_t{256} << 10;

template <class T>
auto owned(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, void (*)(T*)>(object, release);
}

Error too_large() {
  return fatal_error("it unpacks to over the limit of " + describe_bytes(limits().record_bytes),
                     "if the file is sound, raise limits.record-bytes");
}

Error undecodable(Codec codec) {
  return fatal_error("its " + codec_names()[static_cast<std::size_t>(codec)] + " data is damaged");
}

std::uint32_t big_endian_checksum(std::string_view data) {
  return __builtin_bswap32(libdeflate_crc32(0, data.data(), data.size()));
}

Status inflate(std::string_view stored, Buffer& out) {
  thread_local const auto inflater = owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  for (std::size_t guess = std::max(first_room, 8 * stored.size());; guess *= 4) {
    const std::size_t room = std::min(guess, limits().record_bytes);
    char* const to = out.room(room);
    std::size_t size = 0;
    const auto outcome = libdeflate_deflate_decompress(inflater.get(), stored.data(), stored.size(), to, room, &size);
    if (outcome == LIBDEFLATE_SUCCESS) {
      out.advance_to(to + size);
      return {};
    }
    if (outcome != LIBDEFLATE_INSUFFICIENT_SPACE) return undecodable(Codec::deflate);
    if (room == limits().record_bytes) return too_large();
  }
}

Status unsnap(std::string_view stored, Buffer& out) {
  std::size_t size = 0;
  if (stored.size() < sizeof(std::uint32_t)) return undecodable(Codec::snappy);
  const std::size_t body = stored.size() - sizeof(std::uint32_t);
  if (!snappy::GetUncompressedLength(stored.data(), body, &size)) return undecodable(Codec::snappy);
  if (size > limits().record_bytes) return too_large();
  char* const to = out.room(size);
  if (!snappy::RawUncompress(stored.data(), body, to)) return undecodable(Codec::snappy);
  out.advance_to(to + size);
  if (big_endian_checksum(out.view()) == bytes::load<std::uint32_t>(&stored[body])) return {};
  return fatal_error("its checksum is wrong");
}

Status unzstd(Transcoder& decompressor, std::string_view stored, Buffer& out) {
  while (out.size() <= limits().record_bytes) {
    char* const to = out.room(first_room);
    const Result<std::size_t> size = decompressor.convert(stored, to, first_room);
    if (!size.ok() || (*size == 0 && decompressor.is_midway())) return undecodable(Codec::zstandard);
    if (*size == 0) return {};
    out.advance_to(to + *size);
  }
  return too_large();
}

}  // namespace

const std::vector<std::string>& codec_names() {
  static const std::vector<std::string> names{"null", "deflate", "snappy", "zstandard"};
  return names;
}

std::optional<Codec> codec_named(std::string_view name) {
  const auto found = std::ranges::find(codec_names(), name);
  if (found == codec_names().end()) return std::nullopt;
  return static_cast<Codec>(found - codec_names().begin());
}

void compress_block(Codec codec, std::string_view data, Buffer& out) {
  if (codec == Codec::deflate) {
    append_deflated(data, out);
  } else if (codec == Codec::snappy) {
    char* const to = out.room(snappy::MaxCompressedLength(data.size()));
    std::size_t size = 0;
    snappy::RawCompress(data.data(), data.size(), to, &size);
    out.advance_to(to + size);
    append_raw(out, big_endian_checksum(data));
  } else {
    compress(codec == Codec::zstandard ? Compression::zstd : Compression::none, data, out);
  }
}

Status decompress_block(Codec codec, std::string_view stored, Buffer& out) {
  out.clear();
  if (codec == Codec::deflate) return inflate(stored, out);
  if (codec == Codec::snappy) return unsnap(stored, out);
  if (codec == Codec::null) {
    out.append(stored);
    return {};
  }
  thread_local std::unique_ptr<Transcoder> decompressor;
  if (!decompressor) decompressor = make_decompressor(Compression::zstd);
  Status status = unzstd(*decompressor, stored, out);
  if (!status.ok()) decompressor.reset();
  return status;
}

}  // namespace penstock::avro
