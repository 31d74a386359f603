#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "connectors/kafka/client.hpp"

namespace penstock::kafka {

/// Commits a group's offsets in the background. Those that come together go in one request: a coordinator serves one
/// at a time, and the heartbeats would wait behind hundreds. Thread-safe.
class Committer {
 public:
  /// The client must outlive it.
  explicit Committer(const Client& client)
      : client_(client), thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void add(const std::string& partition, std::int64_t offset);
  /// Sends what has been added, so that it cannot overtake a later commit. Does not wait for the answer.
  void send();

 private:
  void run(const std::stop_token& stop);

  const Client& client_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::map<std::string, std::int64_t> unsent_;
  std::jthread thread_;  // Last, since it uses the rest.
};

}  // namespace penstock::kafka
