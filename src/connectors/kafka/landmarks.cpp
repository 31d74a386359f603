#include "connectors/kafka/landmarks.hpp"

#include <bit>

#include "connectors/kafka/admin.hpp"
#include "connectors/kafka/partitions.hpp"
#include "core/bytes.hpp"

namespace penstock::kafka {

std::uint64_t fingerprint_of(const rd_kafka_message_t& message) {
  const auto hash = [](const void* data, std::size_t size) {
    return size == 0 ? 0 : bytes::hash({static_cast<const char*>(data), size});
  };
  return hash(message.payload, message.len) ^ std::rotl(hash(message.key, message.key_len), 1) ^
         static_cast<std::uint64_t>(rd_kafka_message_timestamp(&message, nullptr));
}

Result<std::optional<std::string>> find_replaced_topic(const ClientSettings& settings,
                                                       std::map<std::string, Landmark> by_partition) {
  if (by_partition.empty()) return std::optional<std::string>();
  Properties properties = settings.properties({});
  properties.erase("group.id");
  for (const auto& [name, value] : Properties{{"enable.auto.commit", "false"},
                                              {"enable.partition.eof", "true"},
                                              {"auto.offset.reset", "error"},
                                              {"isolation.level", "read_uncommitted"},
                                              {"max.partition.fetch.bytes", "1024"},
                                              {"fetch.wait.max.ms", "10"}})
    properties[name] = value;
  const std::unique_ptr<Client> client = PENSTOCK_TRY(Client::make(RD_KAFKA_CONSUMER, properties));
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(client->get()));

  // Stops the fetchers on every way out.
  struct Reader {
    Owned<rd_kafka_topic_t> topic;
    std::int32_t partition;
    ~Reader() { rd_kafka_consume_stop(topic.get(), partition); }
  };
  std::map<std::string, Reader> readers;
  for (const auto& [name, landmark] : by_partition) {
    const auto [topic, partition] = split_partition_name(name);
    const Reader& reader = readers.try_emplace(name, client->topic(topic), partition).first->second;
    rd_kafka_consume_start_queue(reader.topic.get(), partition, landmark.offset, queue.get());
  }

  while (!readers.empty()) {
    Owned<rd_kafka_message_t> message(rd_kafka_consume_queue(queue.get(), patience_ms));
    if (!message) {
      const std::string awaited = split_partition_name(readers.begin()->first).first;
      if (!PENSTOCK_TRY(client->partition_count(awaited))) return std::optional(awaited);
      return client->error("read the last delivered messages again", RD_KAFKA_RESP_ERR__TIMED_OUT);
    }
    if (message->rkt == nullptr) continue;
    const std::string topic = rd_kafka_topic_name(message->rkt);
    const std::string name = partition_name(topic, message->partition);
    const Landmark landmark = by_partition[name];
    const bool is_there = message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset == landmark.offset;
    const bool differs = is_there && fingerprint_of(*message) != landmark.fingerprint;
    const bool is_passed_over =
        (message->err == RD_KAFKA_RESP_ERR_NO_ERROR || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) &&
        message->offset > landmark.offset;
    message.reset();
    if (readers.erase(name) == 0) continue;
    if (differs) return std::optional(topic);
    // Without compaction, only a transaction's marker leaves an offset with no message.
    if (is_passed_over && PENSTOCK_TRY(topic_settings(*client, {&topic, 1}, "cleanup.policy"))[topic] == "delete")
      return std::optional(topic);
  }
  return std::optional<std::string>();
}

}  // namespace penstock::kafka
