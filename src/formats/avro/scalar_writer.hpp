#pragma once

#include <cstdint>

#include "formats/avro/schema.hpp"

namespace penstock::avro {

/// Why a type cannot hold a value.
enum class Misfit : std::uint8_t { none, type, range, precision, rounding, fraction, symbol, size };

/// Appends `value` as a type that holds no other types. After a misfit it has appended nothing.
Misfit write_scalar(const Node& type, Value value, Arena& arena, Buffer& out);

/// An error of kind `record`.
Error explain(Misfit misfit, const Node& type, Value value);

}  // namespace penstock::avro
