#include "connectors/kafka/lag_watch.hpp"

#include <algorithm>

#include "core/vitals.hpp"

namespace penstock::kafka {
namespace {

using namespace std::chrono_literals;
using Positions = std::map<std::string, std::int64_t>;

constexpr auto interval = 3s;
/// Short, since a source that ends waits for it.
constexpr int answer_ms = 1000;

constexpr vitals::Gauge lag{"penstock_kafka_lag_messages", "Offsets from the saved position to the partition's end."};
constexpr vitals::Gauge headroom{"penstock_kafka_headroom_messages",
                                 "Offsets that retention may remove before it reaches the saved position."};

/// Null if the brokers do not answer.
Owned<List> find_bounds(const Client& client, const Positions& positions, std::int64_t which) {
  Owned<List> list(rd_kafka_topic_partition_list_new(static_cast<int>(positions.size())));
  for (const auto& [name, position] : positions) {
    const auto [topic, partition] = split_partition_name(name);
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = which;
  }
  if (!client.find_bounds(*list, answer_ms).ok()) list.reset();
  return list;
}

std::vector<vitals::Reading> measure(const Client& client, const Positions& positions, const StopSignal& stop) {
  if (positions.empty()) return {};
  const Owned<List> starts = find_bounds(client, positions, RD_KAFKA_OFFSET_BEGINNING);
  const Owned<List> ends = starts && !stop.raised() ? find_bounds(client, positions, RD_KAFKA_OFFSET_END) : nullptr;
  if (!ends) return {};
  std::vector<vitals::Reading> readings;
  for (const auto& [name, saved] : positions) {
    const auto [topic, partition] = split_partition_name(name);
    const std::int64_t start = rd_kafka_topic_partition_list_find(starts.get(), topic.c_str(), partition)->offset;
    const std::int64_t end = rd_kafka_topic_partition_list_find(ends.get(), topic.c_str(), partition)->offset;
    if (start < 0 || end < 0) continue;
    const std::int64_t position = saved < 0 ? start : saved;
    const decltype(vitals::Reading::labels) labels{{"topic", topic}, {"partition", std::to_string(partition)}};
    readings.push_back({lag, std::max<std::int64_t>(end - position, 0), labels});
    readings.push_back({headroom, position - start, labels});
  }
  return readings;
}

}  // namespace

void LagWatch::watch() const {
  if (!stop_.sleep_for(interval)) return;
  const auto client = Client::make(RD_KAFKA_CONSUMER, settings_.properties({{"isolation.level", "read_committed"}}));
  if (!client.ok()) return;
  vitals::Readings readings(id_);
  do {
    readings.show(measure(**client, partitions_.positions(), stop_));
    rd_kafka_poll((*client)->get(), 0);  // Or its errors would pile up.
  } while (stop_.sleep_for(interval));
}

}  // namespace penstock::kafka
