#pragma once

#include <functional>
#include <memory>

#include "formats/avro/schema.hpp"
#include "plugin/format.hpp"

namespace penstock::avro {

/// Frames what `rows` writes, with the schema that `last_schema` then gives. A structured key is a record of its own.
std::unique_ptr<MessageEncoder> make_framed_messages(std::unique_ptr<Encoder> rows,
                                                     std::function<const Schema&()> last_schema);

}  // namespace penstock::avro
