#include "connectors/kafka/committer.hpp"

#include "connectors/kafka/partitions.hpp"

namespace penstock::kafka {

void Committer::add(const std::string& partition, std::int64_t offset) {
  const std::scoped_lock lock(mutex_);
  if (unsent_.empty()) added_.notify_one();
  unsent_[partition] = offset;
}

void Committer::send() {
  const std::scoped_lock lock(mutex_);
  if (unsent_.empty()) return;
  const Owned<List> list = new_list();
  for (const auto& [name, offset] : std::exchange(unsent_, {})) {
    const auto [topic, partition] = split_partition_name(name);
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  }
  rd_kafka_commit(client_.get(), list.get(), /*async=*/1);
}

void Committer::run(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds gathering{10};
  for (std::unique_lock lock(mutex_); added_.wait(lock, stop, [&] { return !unsent_.empty(); }); lock.lock()) {
    added_.wait_for(lock, stop, gathering, [] { return false; });
    lock.unlock();
    send();
  }
}

}  // namespace penstock::kafka
