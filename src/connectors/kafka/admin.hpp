#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "connectors/kafka/client.hpp"

namespace penstock::kafka {

/// For each topic, its number of partitions. Where one is asked for, -1 is the brokers' default.
using PartitionCounts = std::map<std::string, std::int32_t>;

std::vector<std::string> names_in(const PartitionCounts& topics);

/// Creates those that are missing, all in one request, and tells what they have.
Result<PartitionCounts> ensure_topics(Client& client, const PartitionCounts& wanted, const Properties& config = {});

/// Whether `ensure_topics` could create it. Creates nothing.
Status check_creatable(Client& client, const std::string& name);

/// One setting of each topic. Those that we may not ask about are left out.
Result<std::map<std::string, std::string>> topic_settings(Client& client, std::span<const std::string> topics,
                                                          std::string_view setting);

}  // namespace penstock::kafka
