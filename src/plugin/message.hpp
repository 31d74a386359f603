#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/buffer.hpp"
#include "core/record.hpp"
#include "core/value_pool.hpp"

// What formats give a connector that carries messages, not a stream of bytes.
namespace penstock {

/// An Avro schema on its way to a registry.
struct WireSchema {
  std::string text;
  std::string full_name;  ///< Of its root.
  auto operator<=>(const WireSchema&) const = default;
};

/// Equal schemas get one address, which holds as long as the process. Thread-safe.
const WireSchema* intern_schema(WireSchema schema);

/// Confluent's frame: a zero byte, and a schema's id in four.
inline constexpr std::size_t frame_bytes = 5;
/// Starts a key or value that has a schema. The connector fills the id in, since schemas must be registered in the
/// order of the records, and encoders run side by side.
inline void start_frame(Buffer& out) { out.append({"\0\0\0\0\0", frame_bytes}); }

std::int32_t frame_id(std::string_view framed);
void set_frame_id(char* frame, std::int32_t id);

/// All that it points to must live as long as the record's batch.
struct Message {
  struct Part {
    std::optional<std::string_view> bytes;  ///< Nothing is null. If it has a schema, it starts with a frame.
    const WireSchema* schema = nullptr;
  };
  static constexpr std::int32_t all_partitions = 0;

  std::string_view topic;  ///< Empty leaves it to the connector's setting.
  Part key;
  Part value;
  Value headers;  ///< As in Record. A header's value is text, bytes or null.
  /// Over how many of the topic's first partitions the keys are spread, as Kafka's Java client spreads them.
  std::int32_t partitions = all_partitions;
  /// Hashed in place of the key.
  std::optional<std::string_view> partition_key;
  /// With nothing to hash it goes to partition 0, and not to any.
  bool is_pinned = false;
  /// On a record's first message: if they are sent, they take the place of those of the record before.
  bool replaces_previous = false;
  /// It means something only in its place among all of the topic's messages.
  bool needs_total_order = false;

  /// A part that holds a copy of what `written` has.
  static Part part(const Buffer& written, ValuePool& values, const WireSchema* schema = nullptr) {
    return {values.arena().copy(written.view()), schema};
  }
};

/// Turns records into messages, with no I/O. One per thread.
class MessageEncoder {
 public:
  virtual ~MessageEncoder() = default;

  /// Appends any number of messages for a record or marker. Those appended before a failure are discarded.
  virtual Status encode(const Record& record, ValuePool& values, std::vector<Message>& out) = 0;
};

using MessageEncoderFactory = std::function<std::unique_ptr<MessageEncoder>()>;

}  // namespace penstock
