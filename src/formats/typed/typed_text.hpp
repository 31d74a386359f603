#pragma once

#include <optional>
#include <string_view>

#include "core/value_pool.hpp"

// Types and values as text, for the formats that carry types.
namespace penstock::typed {

/// Like `sql_name`, but either figure may be absent, as in `DECIMAL(,2)`, so that every type reads back.
void append_declared(Buffer& out, const DeclaredType& type);
std::optional<DeclaredType> parse_declared(std::string_view text);

/// A number or time of the given type from its digits or its ISO 8601 form, or bytes from base64. Nothing if the text
/// is not one. `text` must live as long as the pool's content.
std::optional<Value> parse_as(Type type, std::string_view text, ValuePool& values);

}  // namespace penstock::typed
