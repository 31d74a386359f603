#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "connectors/postgres/lsn.hpp"
#include "connectors/postgres/slot_watch.hpp"

namespace penstock::postgres {

/// A replication connection in streaming mode. It keeps the server informed, also while nobody reads.
class Feed {
 public:
  struct Message {
    /// Where the change stands in the log; with no data, how far the server has read.
    Lsn lsn = 0;
    std::string_view data;  ///< From pgoutput, and valid until the next call.
  };

  /// The server is told `durable` as it grows. A server that is silent for `timeout` counts as gone.
  Feed(Connection connection, const std::atomic<Lsn>& durable, const SlotWatch& watch, Duration timeout);
  ~Feed();

  /// Must be held for the functions below.
  [[nodiscard]] std::unique_lock<std::mutex> lock();
  /// Nothing if no message has come yet.
  Result<std::optional<Message>> take();
  /// Returns when there is input, on a stop, or after at most a second.
  Status wait(Duration longest);

 private:
  using Clock = std::chrono::steady_clock;

  Status report(bool asks_for_reply);
  Status send_status(Lsn flushed, bool asks_for_reply);
  void keep_alive();

  std::mutex mutex_;
  std::optional<Connection> connection_;
  const std::atomic<Lsn>& durable_;
  const SlotWatch& watch_;
  Duration timeout_;
  Lsn received_ = 0;
  Lsn reported_ = 0;
  Clock::time_point last_report_;
  Clock::time_point last_question_;
  bool has_heard_ = true;
  Clock::time_point last_heard_;
  Clock::time_point last_read_ = Clock::now();
  StopSignal ended_;
  std::jthread thread_;
};

}  // namespace penstock::postgres
