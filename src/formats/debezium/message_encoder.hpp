#pragma once

#include <memory>

#include "formats/debezium/options.hpp"
#include "plugin/message.hpp"

namespace penstock::debezium {

/// Makes a message of each event, with its topic, key and headers, and a tombstone after a delete.
std::unique_ptr<MessageEncoder> make_message_encoder(const Options& options);

}  // namespace penstock::debezium
