#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/kafka/client.hpp"
#include "plugin/message.hpp"

namespace penstock::kafka {

struct Outgoing {
  const Message* message;
  std::int32_t partition;  ///< -1 is any.
};

/// Sends messages, and knows whether all of them have arrived.
class Producer {
 public:
  static Result<std::unique_ptr<Producer>> make(const Properties& properties);

  [[nodiscard]] Client& client() const { return *client_; }

  /// Copies the messages, and takes those that it has accepted off the front of `rest`.
  Status send(std::span<const Outgoing>& rest);
  /// Waits a while for all that was sent. A transient error means that some are still on their way.
  Status flush();
  /// Whether what is on its way is little, and spread over so many partitions that more should join it.
  [[nodiscard]] bool has_thin_batches();
  /// Forgets what has failed, after its transaction was aborted.
  void reset() { failure_.reset(); }
  /// Whether the failure that `flush` gives would come again.
  [[nodiscard]] bool was_refused() const { return failure_ && was_refused_; }

 private:
  /// Gives how many of `run_` were accepted. The one after them has the reason.
  std::size_t produce_run(rd_kafka_topic_t* topic, std::span<const Value> headers);
  void await_full_batches();

  std::vector<rd_kafka_message_t> run_;  // Neighbours for one topic: either one with headers, or any number with none.
  std::size_t batch_bytes_ = 0;
  /// The bytes that are on their way to each partition. A message points at its entry.
  std::map<std::pair<const rd_kafka_topic_t*, std::int32_t>, std::size_t> queued_;
  std::optional<Error> failure_;
  bool was_refused_ = false;
  std::unique_ptr<Client> client_;
  std::map<std::string, Owned<rd_kafka_topic_t>, std::less<>> topics_;
};

Error deletion_of(std::string_view topic);
/// As Kafka's Java client does it.
std::int32_t partition_for(std::string_view key, std::int32_t partitions);
/// An upper bound for a batch that holds only this message, before compression.
std::size_t batch_size_of(const Message& message);

}  // namespace penstock::kafka
