#pragma once

#include <optional>
#include <string>

#include "connectors/kafka/client.hpp"
#include "core/batch.hpp"
#include "core/field.hpp"
#include "plugin/format.hpp"

namespace penstock::kafka {

/// The format's decoder, made to keep a message's key and to pass a tombstone on as a delete. Nothing for raw records.
std::optional<ProcessorFactory> decoder_for_messages(const InputFormat& format);

/// The second part of the offset of a message's last record. Any before it count from 1.
inline constexpr std::uint64_t end_of_message = UINT64_MAX;

/// Turns the messages of one partition into raw records.
class MessageReader {
 public:
  MessageReader(InputFormat format, std::string connector, std::string group)
      : format_(std::move(format)), connector_(std::move(connector)), group_(std::move(group)) {}

  /// False if the message needs a batch of its own.
  bool add(const rd_kafka_message_t& message, Batch& batch);

 private:
  void start_batch(const rd_kafka_message_t& message, Batch& batch);
  [[nodiscard]] Record record_of(const rd_kafka_message_t& message, ValuePool& values);
  bool add_frames(Record whole, std::uint64_t offset, Batch& batch) const;

  InputFormat format_;
  std::string connector_;
  std::string group_;

  // For the batch in work.
  std::string position_head_;
  Value metadata_;
  std::int64_t last_time_ = -1;
  Value last_metadata_;
  Field created_at_{metadata_key::created_at};
};

}  // namespace penstock::kafka
