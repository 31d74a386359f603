#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/landmarks.hpp"
#include "plugin/source.hpp"

namespace penstock::kafka {

/// As in a Mark.
std::string partition_name(std::string_view topic, std::int32_t partition);
std::pair<std::string, std::int32_t> split_partition_name(const std::string& name);

/// How far each partition has been read, and how far that is durable. Thread-safe.
class Partitions {
 public:
  void restore(const std::vector<Resume>& resumes);

  /// The offset to go on from, if this run or an earlier one has read the partition.
  [[nodiscard]] std::optional<std::int64_t> next_offset(const std::string& name) const;
  /// The last message of it that any destination may have.
  [[nodiscard]] std::optional<Landmark> landmark(const std::string& name) const;
  /// For each partition that is ours, the first offset that is not durable. Negative for its oldest message.
  [[nodiscard]] std::map<std::string, std::int64_t> positions() const;
  /// Whether the partition is ours, and that message has not been given.
  [[nodiscard]] bool awaits(const std::string& name, std::int64_t offset) const;
  /// Whether any partition of the topic has a position.
  [[nodiscard]] bool has_read(const std::string& topic) const;
  /// Drops the topic's positions from before `epoch`.
  void forget(const std::string& topic, std::uint64_t epoch);
  /// Goes on from where other instances have brought the partition, in a new epoch.
  void adopt(const std::string& name, const Mark* position);
  /// Whether all that was given of it is durable.
  [[nodiscard]] bool is_settled(const std::string& name) const;
  /// The partition is ours now, and is read from `start`.
  void take(const std::string& name, std::int64_t start);
  /// Gives a batch its epoch, and takes note of it. Offsets that have gone back start a new epoch.
  /// `fingerprints` has that of each record's message.
  void give(Batch& batch, std::span<const std::uint64_t> fingerprints);
  /// Gives the offset to commit, unless the partition is another member's by now.
  std::optional<std::int64_t> acknowledge(const Mark& mark);
  /// All messages before `end` have been given. Gives the offset to commit, if that moves it.
  std::optional<std::int64_t> reach_end(const std::string& name, std::int64_t end);
  /// Waits until all that was given of the partition is durable, or the stop. Gives the offset to commit.
  std::optional<std::int64_t> release(const std::string& name, const StopSignal& stop);

 private:
  struct Partition {
    std::uint64_t epoch = 0;
    std::optional<Offset> given;
    std::optional<Offset> durable;
    std::optional<Landmark> landmark;
    /// Between `given` and this is nothing for us: transactions' markers, aborted messages, or another member's work.
    std::optional<std::int64_t> passed;
    bool is_ours = false;
    std::int64_t taken_at = -1;

    [[nodiscard]] std::optional<std::int64_t> offset_to_commit() const;
  };

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Partition> partitions_;
  std::map<std::string, std::uint64_t> first_epochs_;  // Of topics that were deleted.
};

}  // namespace penstock::kafka
