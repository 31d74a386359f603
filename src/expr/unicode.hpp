#pragma once

#include <cstddef>
#include <string_view>

#include "core/arena.hpp"
#include "core/buffer.hpp"
#include "core/result.hpp"

// All text here is valid UTF-8.
namespace penstock::expr::unicode {

/// The full mapping, for no language in particular, so `ß` becomes `SS`. The result lives in `arena`.
Result<std::string_view> to_upper(std::string_view text, Arena& arena);
Result<std::string_view> to_lower(std::string_view text, Arena& arena);

/// What Java calls the length.
std::size_t utf16_length(std::string_view text);
/// The bytes that the first `units` UTF-16 units take; all of them if there are fewer. Fails inside a surrogate pair.
Result<std::size_t> utf16_offset(std::string_view text, std::size_t units);

/// Removes the first character of `text`, which must not be empty.
char32_t take_code_point(std::string_view& text);
/// Fails for a surrogate, and past U+10FFFF.
Status append_code_point(Buffer& out, char32_t code);

}  // namespace penstock::expr::unicode
