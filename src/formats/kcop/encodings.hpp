#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/buffer.hpp"
#include "core/value.hpp"
#include "formats/avro/wire.hpp"

// The three ways to write a datum: a value that ColumnCodec gave, and so a boolean, integer, float, text or bytes.
namespace penstock::kcop {

enum class Encoding : std::uint8_t { binary, json, csv };

struct Delimiters {
  std::string field = ",";
  std::string character;  ///< Encloses each column's value; may be empty.
};

inline void append_binary(Buffer& out, Value datum) {
  switch (datum.type()) {
    case Type::integer: return avro::append_long(out, datum.integer());
    case Type::boolean: return out.append(datum.boolean() ? '\1' : '\0');
    case Type::floating:
      return datum.is_single() ? avro::append_raw(out, static_cast<float>(datum.floating()))
                               : avro::append_raw(out, datum.floating());
    default: return avro::append_sized(out, datum.chars());
  }
}

/// Avro's JSON encoding, spelled and escaped as Java's encoder does.
void append_json(Buffer& out, Value datum);
std::string json_string(std::string_view text);

/// Text as it is, or else a spelling that is left in `spare`. Bytes are Base64.
std::string_view text_of(Value datum, Buffer& spare);
/// With a backslash before each backslash and delimiter.
void append_csv(Buffer& out, std::string_view text, const Delimiters& delimiters);

}  // namespace penstock::kcop
