#include "connectors/postgres/snapshot_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/table_copy.hpp"

namespace penstock::postgres {
namespace {

/// 16 MiB, at the usual page size. A smaller chunk is not worth a connection.
constexpr std::uint64_t least_chunk_pages = 2048;

std::uint64_t hash_of(std::span<const SourceColumn> columns, std::span<const std::string> key) {
  std::uint64_t hash = 0;
  for (const SourceColumn& column : columns)
    hash = bytes::hash(fmt::format("{} {} {}", column.type, column.modifier, column.name), hash);
  for (const std::string& name : key) hash = bytes::hash(name, hash);
  return hash;
}

const Leaf* leaf_of(const SourceTable& table, const Chunk& chunk) {
  const auto leaf = std::ranges::find(table.leaves, chunk.leaf, &Leaf::oid);
  return leaf != table.leaves.end() && leaf->file == chunk.file ? &*leaf : nullptr;
}

}  // namespace

Progress::Progress(const std::vector<Resume>& partitions) {
  for (const auto& [position, furthest, held_by_all] : partitions)
    partitions_[furthest.partition] = {furthest.epoch, position ? std::optional(position->offset) : std::nullopt};
}

void Progress::note(const Batch& batch) {
  if (batch.records.empty()) return;
  partitions_[batch.partition] = {batch.epoch, batch.offsets.back()};
  is_inside_transaction_ = batch.has_transactions && batch.records.back().marker != Marker::commit;
}

std::optional<Offset> Progress::position(const std::string& partition, std::uint64_t epoch) const {
  const auto known = partitions_.find(partition);
  return known != partitions_.end() && known->second.epoch == epoch ? known->second.position : std::nullopt;
}

bool Progress::has_finished(const TableState& table) const {
  for (std::size_t index = 0; index < table.chunks.size(); ++index) {
    if (position(table.chunk_partition(index), table.epoch) != end_of_copy) return false;
  }
  return !table.truncates || position(table.truncate_partition(), table.epoch);
}

std::uint64_t Progress::new_epoch() const {
  std::uint64_t highest = 0;
  for (const auto& [name, partition] : partitions_) highest = std::max(highest, partition.epoch);
  return next_epoch(highest);
}

std::map<std::string, std::uint64_t> Progress::take_orphans(const CaptureState& state) {
  std::map<std::string, std::uint64_t> orphans;
  for (const auto& [name, partition] : partitions_) orphans[name] = partition.epoch;
  orphans.erase(std::string(stream_partition));
  for (const auto& [oid, table] : state.tables) {
    orphans.erase(table.truncate_partition());
    for (std::size_t index = 0; index < table.chunks.size(); ++index) orphans.erase(table.chunk_partition(index));
  }
  for (const auto& [name, epoch] : orphans) partitions_.erase(name);
  return orphans;
}

Status SnapshotPlanner::measure(std::span<const SourceTable> tables) {
  std::vector<std::string> leaves;
  for (const SourceTable& table : tables) {
    for (const Leaf& leaf : table.leaves) leaves.push_back(std::to_string(leaf.oid));
  }
  const Rows rows = PENSTOCK_TRY(connection_.run(
      "SELECT leaf, pg_relation_size(leaf) / current_setting('block_size')::int FROM unnest($1::oid[]) leaf",
      {array_of(leaves, std::identity())}));
  for (const Rows::Row row : rows) pages_[row.oid(0)] = static_cast<std::uint64_t>(row.number(1));
  return {};
}

Status SnapshotPlanner::add(const SourceTable& table, std::span<const SourceColumn> columns, bool resumes,
                            TableState& state) {
  const TableLayout layout = PENSTOCK_TRY(TableLayout::make(table.name, columns, table.key, types_, connection_));
  const std::uint64_t columns_hash = hash_of(columns, table.key);

  // Even with no position saved, a destination that keeps no marks may have rows of a copy that was cut short.
  const bool lies_as_it_did =
      std::ranges::all_of(state.chunks, [&](const Chunk& chunk) { return leaf_of(table, chunk) != nullptr; });
  if (resumes && !table.key.empty() && columns_hash == state.columns_hash && lies_as_it_did) {
    state.overlap_end = snapshot_.lsn;
  } else {
    state = {table, snapshot_.lsn, 0, epoch_, state.truncates || resumes, columns_hash};
    for (const Leaf& leaf : table.leaves) {
      // Before version 14, a range of pages takes a scan of the whole table.
      const std::uint64_t count = connection_.version() < 140'000
                                      ? 1
                                      : std::clamp<std::uint64_t>(pages_[leaf.oid] / least_chunk_pages, 1, workers_);
      const auto edge = [&](std::uint64_t index) {
        return index == count ? Chunk::to_the_end : pages_[leaf.oid] * index / count;
      };
      for (std::uint64_t index = 0; index < count; ++index)
        state.chunks.push_back({leaf.oid, leaf.file, edge(index), edge(index + 1)});
    }
  }

  if (state.truncates && !progress_.position(state.truncate_partition(), state.epoch))
    plan_.truncates.push_back({state.truncate_partition(), state.epoch, layout});
  for (std::size_t index = 0; index < state.chunks.size(); ++index) {
    const Chunk& chunk = state.chunks[index];
    const Offset after =
        progress_.position(state.chunk_partition(index), state.epoch).value_or(Offset{chunk.first_page, 0});
    if (after == end_of_copy) continue;
    const std::uint64_t end = std::max(std::min(chunk.end_page, pages_[chunk.leaf]), after.first);
    plan_.copies.push_back({state.chunk_partition(index), state.epoch, layout, leaf_of(table, chunk)->sql_name, chunk,
                            after, end - after.first});
  }
  return {};
}

}  // namespace penstock::postgres
