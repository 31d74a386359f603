#include "connectors/kafka/partitions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/kafka/message_reader.hpp"
#include "core/number.hpp"
#include "state/packing.hpp"

namespace penstock::kafka {
namespace {

/// A message of which only some records are done must be read again.
std::optional<std::int64_t> offset_after(std::optional<Offset> offset) {
  if (!offset) return std::nullopt;
  return static_cast<std::int64_t>(offset->first) + (offset->second == end_of_message ? 1 : 0);
}

std::optional<Landmark> landmark_of(const Mark& mark) {
  if (mark.note.empty()) return std::nullopt;
  return Landmark{static_cast<std::int64_t>(mark.offset.first), Unpacker(mark.note).number()};
}

}  // namespace

std::string partition_name(std::string_view topic, std::int32_t partition) {
  return fmt::format("{}/{}", topic, partition);
}

std::pair<std::string, std::int32_t> split_partition_name(const std::string& name) {
  const std::size_t slash = name.rfind('/');
  return {name.substr(0, slash), parse_number<std::int32_t>(name.substr(slash + 1)).value_or(0)};
}

std::optional<std::int64_t> Partitions::Partition::offset_to_commit() const {
  if (!is_ours) return std::nullopt;
  return durable == given ? std::max(offset_after(durable), passed) : offset_after(durable);
}

void Partitions::restore(const std::vector<Resume>& resumes) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [position, furthest, held_by_all] : resumes) {
    const std::optional<Offset> saved = position ? std::optional(position->offset) : std::nullopt;
    partitions_[furthest.partition] = {furthest.epoch, saved, saved, landmark_of(furthest)};
  }
}

std::optional<std::int64_t> Partitions::next_offset(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto known = partitions_.find(name);
  return known == partitions_.end() ? std::nullopt : offset_after(known->second.given);
}

std::optional<Landmark> Partitions::landmark(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto known = partitions_.find(name);
  return known == partitions_.end() ? std::nullopt : known->second.landmark;
}

std::map<std::string, std::int64_t> Partitions::positions() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::int64_t> positions;
  for (const auto& [name, partition] : partitions_) {
    if (partition.is_ours) positions[name] = std::max(partition.offset_to_commit().value_or(-1), partition.taken_at);
  }
  return positions;
}

bool Partitions::awaits(const std::string& name, std::int64_t offset) const {
  const std::scoped_lock lock(mutex_);
  const auto known = partitions_.find(name);
  return known != partitions_.end() && known->second.is_ours && offset >= offset_after(known->second.given).value_or(0);
}

bool Partitions::has_read(const std::string& topic) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      partitions_, [&](const auto& each) { return each.first.starts_with(topic + "/") && each.second.given; });
}

void Partitions::forget(const std::string& topic, std::uint64_t epoch) {
  const std::scoped_lock lock(mutex_);
  first_epochs_[topic] = epoch;
  for (auto& [name, partition] : partitions_) {
    if (name.starts_with(topic + "/") && partition.epoch < epoch) partition = {.epoch = next_epoch(epoch)};
  }
}

void Partitions::adopt(const std::string& name, const Mark* position) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t first_epoch = first_epochs_[name.substr(0, name.rfind('/'))];
  const std::uint64_t epoch = position == nullptr ? 0 : position->epoch;
  const std::optional<Offset> saved =
      position != nullptr && epoch >= first_epoch ? std::optional(position->offset) : std::nullopt;
  Partition& partition = partitions_[name];
  partition = {next_epoch(std::max({partition.epoch, epoch, first_epoch})), saved, saved,
               saved ? landmark_of(*position) : std::nullopt};
}

bool Partitions::is_settled(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto known = partitions_.find(name);
  return known == partitions_.end() || known->second.durable == known->second.given;
}

void Partitions::take(const std::string& name, std::int64_t start) {
  const std::scoped_lock lock(mutex_);
  Partition& partition = partitions_[name];
  partition.is_ours = true;
  partition.taken_at = start;
  partition.passed = start < 0 ? std::nullopt : std::optional(start);
}

void Partitions::give(Batch& batch, std::span<const std::uint64_t> fingerprints) {
  batch.note_after = [kept = batch.values.arena().copy(fingerprints)](std::size_t count) {
    return Packer().number(kept[count - 1]).take();
  };
  const std::scoped_lock lock(mutex_);
  Partition& partition = partitions_[batch.partition];
  if (partition.epoch == 0 ||
      static_cast<std::int64_t>(batch.offsets.front().first) < offset_after(partition.given).value_or(0))
    partition = {.epoch = next_epoch(partition.epoch),
                 .is_ours = partition.is_ours,
                 .taken_at = static_cast<std::int64_t>(batch.offsets.front().first)};
  batch.epoch = partition.epoch;
  partition.given = batch.offsets.back();
  partition.landmark = {static_cast<std::int64_t>(batch.offsets.back().first), fingerprints.back()};
  partition.passed.reset();
}

std::optional<std::int64_t> Partitions::acknowledge(const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  Partition& partition = partitions_[mark.partition];
  if (mark.epoch != partition.epoch) return std::nullopt;
  partition.durable = mark.offset;
  changed_.notify_all();
  return partition.offset_to_commit();
}

std::optional<std::int64_t> Partitions::reach_end(const std::string& name, std::int64_t end) {
  const std::scoped_lock lock(mutex_);
  Partition& partition = partitions_[name];
  const std::int64_t before = partition.offset_to_commit().value_or(0);
  if (end > 0) partition.passed = end;
  return partition.offset_to_commit() > before ? partition.offset_to_commit() : std::nullopt;
}

std::optional<std::int64_t> Partitions::release(const std::string& name, const StopSignal& stop) {
  std::unique_lock lock(mutex_);
  Partition& partition = partitions_[name];
  while (partition.durable != partition.given && !stop.raised())
    changed_.wait_for(lock, std::chrono::milliseconds(100));
  const std::optional<std::int64_t> offset = partition.offset_to_commit();
  partition.is_ours = false;
  return offset;
}

}  // namespace penstock::kafka
