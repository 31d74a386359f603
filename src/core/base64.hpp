#pragma once

#include <string_view>

#include "core/arena.hpp"
#include "core/buffer.hpp"
#include "core/result.hpp"

// The standard alphabet, with padding.
namespace penstock::base64 {

void encode(std::string_view bytes, Buffer& out);

/// Skips CR and LF, and refuses all else that is not base64. The result lives in `arena`.
Result<std::string_view> decode(std::string_view text, Arena& arena);

}  // namespace penstock::base64
