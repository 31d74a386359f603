#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/mark.hpp"
#include "core/record.hpp"
#include "core/result.hpp"
#include "core/value_pool.hpp"

namespace penstock {

/// Consecutive records of one partition of one source: the unit of work, memory and acknowledgement.
class Batch {
 public:
  /// A record that the source could tell apart from its neighbours, but not accept.
  struct Unreadable {
    std::uint32_t origin;
    Error error;
  };

  static constexpr std::size_t max_records = 2048;

  /// Set by the engine, for a source whose small input may decode or encode into much more: how many records would
  /// keep this batch's memory in bounds. Heeding it is optional.
  std::size_t advised_records = max_records;

  ValuePool values;
  std::vector<Record> records;
  std::vector<Offset> offsets;  ///< One for each record, ascending, and the same when it is read again.
  /// Optional: an offset before the first record, and not before any earlier batch's last.
  std::optional<Offset> start;
  std::vector<Unreadable> unreadable;

  std::string format_context;  ///< For the decoder.

  std::string partition;
  std::uint64_t epoch = 0;
  /// Says, in a batch with no records, that the partition is gone. Send it only once all of it is acknowledged.
  bool retires_partition = false;
  /// The records belong to transactions, each ended by a commit marker here or in a later batch. A transaction that
  /// began in an earlier batch should be the only one in this.
  bool has_transactions = false;
  /// Someone waits for the acknowledgement, so it is made durable at once, and not along with later batches.
  bool is_awaited = false;

  /// Optional: the Mark::note for going on after the first `count` records. Like `locate`, it is called on any thread.
  std::function<std::string(std::size_t count)> note_after;
  /// Optional: where a person finds a record, such as `in.jsonl:57`.
  std::function<std::string(std::uint32_t origin)> locate;

  /// Adds a record for the source to fill in. The reference holds until the next call.
  Record& add(Offset offset) {
    offsets.push_back(offset);
    Record& record = records.emplace_back();
    record.origin = static_cast<std::uint32_t>(records.size() - 1);
    return record;
  }

  void clear() {
    values.reset();
    records.clear();
    offsets.clear();
    start.reset();
    unreadable.clear();
    format_context.clear();
    partition.clear();
    epoch = 0;
    retires_partition = has_transactions = is_awaited = false;
    note_after = nullptr;
    locate = nullptr;
  }

  [[nodiscard]] std::size_t reserved_bytes() const {
    return values.reserved_bytes() + records.capacity() * (sizeof(Record) + sizeof(Offset));
  }
};

}  // namespace penstock
