#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgres/publication.hpp"
#include "connectors/postgres/row_reader.hpp"
#include "connectors/postgres/slot.hpp"
#include "plugin/source.hpp"

// A snapshot that was cut short goes on at a later place in the log. Rows that changed in between may be read twice or
// not at all, and the stream then replays those changes from the first place. That converges if rows have a key and
// still lie where they did; otherwise the table starts again behind a truncate.
namespace penstock::postgres {

/// How far each partition has been given, by this run or an earlier one.
class Progress {
 public:
  explicit Progress(const std::vector<Resume>& partitions);

  void note(const Batch& batch);
  [[nodiscard]] std::optional<Offset> position(const std::string& partition, std::uint64_t epoch) const;
  [[nodiscard]] Offset stream_position(const SlotState& slot) const {
    return position(std::string(stream_partition), slot.epoch).value_or(Offset{slot.start});
  }
  [[nodiscard]] bool has_finished(const TableState& table) const;
  /// Above that of every partition.
  [[nodiscard]] std::uint64_t new_epoch() const;
  /// Whether the last batch that this run gave ended inside one.
  [[nodiscard]] bool is_inside_transaction() const { return is_inside_transaction_; }
  [[nodiscard]] bool empty() const { return partitions_.empty(); }
  /// The partitions that `state` no longer has, with their epochs. They are forgotten.
  std::map<std::string, std::uint64_t> take_orphans(const CaptureState& state);

 private:
  struct Partition {
    std::uint64_t epoch = 0;
    std::optional<Offset> position;
  };
  std::map<std::string, Partition> partitions_;
  bool is_inside_transaction_ = false;
};

struct CopyJob {
  std::string partition;
  std::uint64_t epoch = 0;
  TableLayout layout;
  // Unless it only stands for a truncate.
  std::string leaf_name;
  Chunk chunk;
  Offset after;
  std::uint64_t pages = 0;
};

struct SnapshotPlan {
  std::vector<CopyJob> truncates;
  std::vector<CopyJob> copies;
};

/// Plans the snapshots of some tables, and enters them in the state.
class SnapshotPlanner {
 public:
  /// `connection` must be in a transaction on the snapshot.
  SnapshotPlanner(Connection& connection, const ExportedSnapshot& snapshot, const Progress& progress,
                  std::size_t workers)
      : connection_(connection), snapshot_(snapshot), progress_(progress), workers_(workers) {}

  /// Must come first, for all tables that will be added.
  Status measure(std::span<const SourceTable> tables);
  /// Goes on with the table's last snapshot if `resumes` and that can be done. Otherwise starts a new one, behind a
  /// truncate if `state.truncates`.
  Status add(const SourceTable& table, std::span<const SourceColumn> columns, bool resumes, TableState& state);
  SnapshotPlan take() { return std::move(plan_); }

 private:
  Connection& connection_;
  const ExportedSnapshot& snapshot_;
  const Progress& progress_;
  std::size_t workers_;
  std::uint64_t epoch_ = progress_.new_epoch();
  std::map<Oid, std::uint64_t> pages_;  // By leaf.
  TypeCatalog types_;
  SnapshotPlan plan_;
};

}  // namespace penstock::postgres
