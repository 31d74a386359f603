#include "connectors/kafka/partitions.hpp"

#include <fmt/core.h>

#include "connectors/kafka/message_reader.hpp"

namespace penstock::kafka {
namespace {

/// A message of which only some records are done must be read again.
std::optional<std::int64_t> offset_after(std::optional<Offset> offset) {
  if (!offset) return std::nullopt;
  return static_cast<std::int64_t>(offset->first) + (offset->second == end_of_message ? 1 : 0);
}

}  // namespace

std::string partition_name(std::string_view topic, std::int32_t partition) {
  return fmt::format("{}/{}", topic, partition);
}

void Partitions::restore(const std::vector<Resume>& resumes) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [position, furthest] : resumes) {
    const std::optional<Offset> saved = position ? std::optional(position->offset) : std::nullopt;
    partitions_[furthest.partition] = {furthest.epoch, saved, saved};
  }
}

std::optional<std::int64_t> Partitions::next_offset(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto known = partitions_.find(name);
  return known == partitions_.end() ? std::nullopt : offset_after(known->second.given);
}

void Partitions::take(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  partitions_[name].is_ours = true;
}

void Partitions::give(Batch& batch) {
  const std::scoped_lock lock(mutex_);
  Partition& partition = partitions_[batch.partition];
  if (partition.epoch == 0 ||
      static_cast<std::int64_t>(batch.offsets.front().first) < offset_after(partition.given).value_or(0))
    partition = {.epoch = next_epoch(partition.epoch), .is_ours = partition.is_ours};
  batch.epoch = partition.epoch;
  partition.given = batch.offsets.back();
}

std::optional<std::int64_t> Partitions::acknowledge(const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  Partition& partition = partitions_[mark.partition];
  if (mark.epoch != partition.epoch) return std::nullopt;
  partition.durable = mark.offset;
  changed_.notify_all();
  return partition.is_ours ? offset_after(partition.durable) : std::nullopt;
}

std::optional<std::int64_t> Partitions::release(const std::string& name, const StopSignal& stop) {
  std::unique_lock lock(mutex_);
  Partition& partition = partitions_[name];
  while (partition.durable != partition.given && !stop.raised())
    changed_.wait_for(lock, std::chrono::milliseconds(100));
  return std::exchange(partition.is_ours, false) ? offset_after(partition.durable) : std::nullopt;
}

}  // namespace penstock::kafka
