#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.hpp"
#include "core/result.hpp"

// The compression of a container's blocks.
namespace penstock::avro {

enum class Codec : std::uint8_t { null, deflate, snappy, zstandard };

/// In the order of Codec.
const std::vector<std::string>& codec_names();
std::optional<Codec> codec_named(std::string_view name);

void compress_block(Codec codec, std::string_view data, Buffer& out);
/// Replaces the content of `out`. Gives up as soon as that would pass `limits.record-bytes`. Errors are `fatal`.
Status decompress_block(Codec codec, std::string_view stored, Buffer& out);

}  // namespace penstock::avro
