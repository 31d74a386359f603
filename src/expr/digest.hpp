#pragma once

#include <cstdint>
#include <string_view>

#include "core/arena.hpp"
#include "core/result.hpp"

// Results are lower-case hex and live in `arena`. A call fails only if OpenSSL is set up to refuse the algorithm.
namespace penstock::expr {

enum class Digest : std::uint8_t { md5, sha1, sha256, sha512 };

Result<std::string_view> hex_digest(Digest digest, std::string_view bytes, Arena& arena);
Result<std::string_view> hex_hmac_sha256(std::string_view bytes, std::string_view key, Arena& arena);
std::string_view to_hex(std::string_view bytes, Arena& arena);

}  // namespace penstock::expr
