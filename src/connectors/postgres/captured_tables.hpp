#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "connectors/postgres/capture_state.hpp"
#include "connectors/postgres/publication.hpp"
#include "connectors/postgres/row_reader.hpp"

namespace penstock::postgres {

/// A table as the stream describes it for the changes that follow.
struct Relation {
  struct SentColumn {
    SourceColumn column;
    bool is_identity = false;
  };

  Oid table = 0;  ///< The captured table that it is, or is a partition of.
  RowReader reader;
  /// For each column that is sent, its place in the row, or `Shape::absent`.
  std::vector<std::size_t> places;
  std::vector<bool> is_identity;  ///< By place.
  bool is_partitioned = false;
};

/// What decoding needs to know of the tables from outside the log.
class TableFacts {
 public:
  virtual ~TableFacts() = default;

  /// Nothing if the table is not captured.
  virtual Result<std::optional<Relation>> relate(Oid oid, char identity,
                                                 std::span<const Relation::SentColumn> sent) = 0;
  [[nodiscard]] virtual const TableState& state_of(Oid table) const = 0;
  /// For a change in a resumed snapshot's overlap: the row of that key as it is now, or null if it is gone.
  virtual Result<Value> fetch_row(Relation& relation, std::span<const std::string> key, ValuePool& values) = 0;
};

/// Has those facts from the server's catalogue, and follows its changes.
class CapturedTables final : public TableFacts {
 public:
  /// All arguments must outlive it.
  CapturedTables(std::string id, Connection& connection, CaptureState& state, const CaptureStore& store,
                 const Publication& publication)
      : id_(std::move(id)), connection_(connection), state_(state), store_(store), publication_(publication) {}

  /// Takes note of the tables as they were at or before `lsn`.
  Status learn(std::vector<SourceTable> tables, Lsn lsn);
  /// The layouts that are new since the last call, and that no change after `lsn` can be older than.
  Result<std::vector<TableLayout>> take_new_layouts(Lsn lsn);
  /// From where on `take_new_layouts` has something.
  [[nodiscard]] std::optional<Lsn> next_news() const;

  Result<std::optional<Relation>> relate(Oid oid, char identity, std::span<const Relation::SentColumn> sent) override;
  [[nodiscard]] const TableState& state_of(Oid table) const override { return state_.tables.at(table); }
  Result<Value> fetch_row(Relation& relation, std::span<const std::string> key, ValuePool& values) override;

  [[nodiscard]] bool has_requested_snapshot() const { return has_requested_snapshot_; }

 private:
  Status check_columns(const SourceTable& table);

  std::string id_;
  Connection& connection_;
  CaptureState& state_;
  const CaptureStore& store_;
  const Publication& publication_;
  TypeCatalog types_;
  std::map<Oid, SourceTable> described_;
  std::map<Oid, Oid> roots_;
  std::map<Oid, Lsn> news_;
  bool has_requested_snapshot_ = false;
};

}  // namespace penstock::postgres
