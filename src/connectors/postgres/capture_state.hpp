#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgres/lsn.hpp"
#include "connectors/postgres/publication.hpp"
#include "state/store.hpp"

// What a source has decided, apart from how far it has come. docs/state.md has the stored layout.
namespace penstock::postgres {

struct SlotState {
  std::string name;
  std::string system_id;
  std::uint64_t timeline = 0;
  std::uint64_t epoch = 0;
  Lsn start = 0;  ///< 0 from just before the slot is created until just after.
};

/// A range of pages of one leaf. Its rows are read in the order of their places, which are their offsets.
struct Chunk {
  static constexpr std::uint64_t to_the_end = std::numeric_limits<std::uint64_t>::max();

  Oid leaf = 0;
  std::uint32_t file = 0;
  std::uint64_t first_page = 0;
  std::uint64_t end_page = to_the_end;
};

/// What the log takes for granted about a table. Where that stops being so, the table must be copied again.
struct Premises {
  Oid publication_entry = 0;
  /// The numbers of the key's columns, if the log has whole rows and so does not say which they are.
  std::optional<std::vector<std::uint64_t>> key;
  std::map<std::string, std::uint64_t> column_numbers;
  /// Each partition's file, which a truncate replaces. The log has nothing of a partition's truncate, detach or drop.
  std::map<Oid, std::uint32_t> partition_files;

  static Premises of(const SourceTable& table, const Publication& publication);
  /// Why the changes that the slot holds are no longer enough; empty if they are. Columns and partitions do
  /// not count.
  [[nodiscard]] std::string broken_by(const Premises& now) const;
  [[nodiscard]] bool may_have_lost_rows(const Premises& now) const;
  bool operator==(const Premises&) const = default;
};

struct TableState {
  TableRef table;
  /// Changes that were committed before this are in the snapshot.
  Lsn from = 0;
  /// After a resumed snapshot, a change that was committed before this may find its row gone, or never copied.
  Lsn overlap_end = 0;

  // Its last snapshot.
  std::uint64_t epoch = 0;
  bool truncates = false;
  std::uint64_t columns_hash = 0;
  std::vector<Chunk> chunks;

  Premises premises;

  [[nodiscard]] std::string truncate_partition() const { return "truncate/" + std::to_string(table.oid); }
  [[nodiscard]] std::string chunk_partition(std::size_t index) const {
    return "snapshot/" + std::to_string(table.oid) + "/" + std::to_string(index);
  }
};

inline constexpr std::string_view stream_partition = "stream";

struct CaptureState {
  std::optional<SlotState> slot;
  std::map<Oid, TableState> tables;
  std::set<std::string> former_tables;  ///< By label. Destinations may still have their rows.
  std::set<Oid> requests;               ///< Tables that are to have a new snapshot.
};

class CaptureStore {
 public:
  CaptureStore(StateStore& store, std::string owner) : store_(store), owner_(std::move(owner)) {}

  [[nodiscard]] Result<CaptureState> load() const;
  [[nodiscard]] Result<std::set<Oid>> load_requests() const;
  /// Stores what differs, all at once. A request that came meanwhile stays.
  [[nodiscard]] Status save(const CaptureState& before, const CaptureState& now) const;
  [[nodiscard]] Status save(const TableState& table) const;
  /// `table` is written as in `tables`. An error of kind `config` means that no captured table has that name.
  [[nodiscard]] Status request_snapshot(const std::string& table) const;

 private:
  StateStore& store_;
  std::string owner_;
};

}  // namespace penstock::postgres
