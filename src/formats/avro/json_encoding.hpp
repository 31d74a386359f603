#pragma once

#include <string_view>

#include "formats/avro/schema.hpp"

// Avro's JSON encoding, as a translation from and to the binary one. Errors are of kind `record`.
namespace penstock::avro {

/// Appends the binary form of one parsed datum. An absent field takes its default.
Status json_to_binary(const Node& type, Value json, Buffer& out);
/// Appends the binary form of a member's default, which it must have.
Status default_to_binary(const Member& member, Buffer& out);
/// Requires a well-formed datum of `type`, as a DatumWriter gives.
void binary_to_json(const Node& type, std::string_view datum, Buffer& out);

}  // namespace penstock::avro
