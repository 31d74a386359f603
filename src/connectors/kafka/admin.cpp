#include "connectors/kafka/admin.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <thread>

namespace penstock::kafka {
namespace {

using namespace std::chrono_literals;

/// `send` makes a request whose answer comes to the queue.
Result<Owned<rd_kafka_event_t>> ask(Client& client, std::string_view action,
                                    const std::function<void(rd_kafka_queue_t*)>& send) {
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(client.get()));
  send(queue.get());
  Owned<rd_kafka_event_t> answer(rd_kafka_queue_poll(queue.get(), 2 * patience_ms));
  PENSTOCK_TRY(client.check(action, answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT));
  return answer;
}

template <class T>
std::vector<T*> pointers_to(const std::vector<Owned<T>>& owned) {
  std::vector<T*> pointers(owned.size());
  std::ranges::transform(owned, pointers.begin(), [](const Owned<T>& each) { return each.get(); });
  return pointers;
}

Status create_topics(Client& client, const PartitionCounts& wanted, const Properties& config, bool is_trial = false) {
  std::array<char, 256> reason{};
  std::vector<Owned<rd_kafka_NewTopic_t>> topics;
  for (const auto& [name, partitions] : wanted) {
    topics.emplace_back(rd_kafka_NewTopic_new(name.c_str(), partitions, -1, reason.data(), reason.size()));
    if (!topics.back()) return fatal_error(reason.data());
    for (const auto& [key, value] : config)
      rd_kafka_NewTopic_set_config(topics.back().get(), key.c_str(), value.c_str());
  }
  const Owned<rd_kafka_AdminOptions_t> options(rd_kafka_AdminOptions_new(client.get(), RD_KAFKA_ADMIN_OP_CREATETOPICS));
  rd_kafka_AdminOptions_set_validate_only(options.get(), is_trial ? 1 : 0, reason.data(), reason.size());
  const auto answer = PENSTOCK_TRY(ask(client, "create topic " + quoted(wanted.begin()->first), [&](auto* queue) {
    rd_kafka_CreateTopics(client.get(), pointers_to(topics).data(), topics.size(), options.get(), queue);
  }));
  std::size_t count = 0;
  const auto* const* results =
      rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer.get()), &count);
  for (const rd_kafka_topic_result_t* result : std::span(results, count)) {
    if (const auto code = rd_kafka_topic_result_error(result); code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS)
      PENSTOCK_TRY(client.check("create topic " + quoted(rd_kafka_topic_result_name(result)), code));
  }
  return {};
}

}  // namespace

std::vector<std::string> names_in(const PartitionCounts& topics) {
  std::vector<std::string> names;
  for (const auto& [name, partitions] : topics) names.push_back(name);
  return names;
}

Result<PartitionCounts> ensure_topics(Client& client, const PartitionCounts& wanted, const Properties& config) {
  PartitionCounts found = PENSTOCK_TRY(client.partition_counts(names_in(wanted)));
  PartitionCounts missing = wanted;
  const auto is_complete = [&] {
    std::erase_if(missing, [&](const auto& each) { return found.contains(each.first); });
    return missing.empty();
  };
  if (is_complete()) return found;
  PENSTOCK_TRY(create_topics(client, missing, config));
  // Brokers hear of them a moment later.
  for (auto delay = 10ms; delay < 3s; delay *= 2) {
    if (Result<PartitionCounts> more = client.partition_counts(names_in(missing)); more.ok()) found.merge(*more);
    if (is_complete()) return found;
    std::this_thread::sleep_for(delay);
  }
  return transient_error("topic " + quoted(missing.begin()->first) + " is not ready yet");
}

Status check_creatable(Client& client, const std::string& name) {
  return create_topics(client, {{name, -1}}, {}, /*is_trial=*/true);
}

Result<std::map<std::string, std::string>> topic_settings(Client& client, std::span<const std::string> topics,
                                                          std::string_view setting) {
  std::vector<Owned<rd_kafka_ConfigResource_t>> asked;
  for (const std::string& topic : topics) {
    asked.emplace_back(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  }
  const auto answer = ask(client, "read the settings of topic " + quoted(topics.front()), [&](rd_kafka_queue_t* queue) {
    rd_kafka_DescribeConfigs(client.get(), pointers_to(asked).data(), asked.size(), nullptr, queue);
  });
  std::map<std::string, std::string> values;
  if (!answer.ok() && answer.error().kind == Error::Kind::transient) return answer.error();
  if (!answer.ok()) return values;

  std::size_t count = 0;
  const auto* const* resources =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(answer->get()), &count);
  for (const rd_kafka_ConfigResource_t* resource : std::span(resources, count)) {
    const auto* const* entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
      const char* const value = rd_kafka_ConfigEntry_value(entry);
      if (rd_kafka_ConfigEntry_name(entry) == setting && value != nullptr)
        values[rd_kafka_ConfigResource_name(resource)] = value;
    }
  }
  return values;
}

}  // namespace penstock::kafka
