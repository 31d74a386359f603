#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "connectors/kafka/client.hpp"

// A topic that was deleted and created again has the same offsets as before, and librdkafka 2.0 does not tell its id.
// So a position remembers its message.
namespace penstock::kafka {

struct Landmark {
  std::int64_t offset = 0;
  std::uint64_t fingerprint = 0;
};

std::uint64_t fingerprint_of(const rd_kafka_message_t& message);

/// Reads each partition's landmark again, with a client of its own. Gives a topic in which one has been replaced. One
/// that retention or compaction may have removed proves nothing.
Result<std::optional<std::string>> find_replaced_topic(const ClientSettings& settings,
                                                       std::map<std::string, Landmark> by_partition);

}  // namespace penstock::kafka
