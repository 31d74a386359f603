#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "connectors/postgres/captured_tables.hpp"
#include "connectors/postgres/wire.hpp"
#include "core/field.hpp"

namespace penstock::postgres {

/// Turns pgoutput's messages into records.
///
/// A change's offset is its transaction's commit position and its ordinal there, since rows can share a position and
/// come out of its order. Between transactions the offset is the position that has been read, and 0. Either way the
/// first part is where a new stream must start.
class ChangeDecoder {
 public:
  /// Nothing up to `position` is given again.
  ChangeDecoder(TableFacts& tables, std::string connector, Offset position)
      : tables_(tables), connector_(std::move(connector)), position_(position), reached_(position.first) {}

  Status decode(Lsn lsn, std::string_view bytes, Batch& batch);
  /// The server has sent all that was committed before `lsn`.
  void note_progress(Lsn lsn);
  /// Between transactions: adds a commit marker at the position that has been reached.
  void add_commit_marker(Batch& batch);
  /// The same for a schema marker.
  Status add_schema_marker(const TableLayout& layout, Batch& batch);

  /// Of the last record or marker.
  [[nodiscard]] Offset position() const { return position_; }
  [[nodiscard]] Lsn reached() const { return reached_; }
  /// Also true while a transaction that an earlier stream began has not come again.
  [[nodiscard]] bool is_inside_transaction() const { return transaction_ || position_.second != 0; }

 private:
  struct Transaction {
    Lsn commit = 0;
    std::int64_t micros = 0;
    std::uint32_t id = 0;
    std::uint64_t changes = 0;
    // Its metadata, spelled in one batch.
    std::uint64_t generation = 0;
    Value commit_text;
    Value time_text;
    Value id_text;
  };

  void commit(WireReader& message, Batch& batch);
  Status read_relation(WireReader& message);
  Status read_change(char kind, WireReader& message, Batch& batch);
  Status read_truncate(WireReader& message, Batch& batch);
  Status add_update(Relation& relation, Value before, Value after, std::string_view tuple, Batch& batch);
  Result<Value> read_row(const Relation& relation, bool has_only_identity, WireReader& message, ValuePool& values);
  /// Counts a change. Null if it is not to be given.
  Relation* next_change(Oid oid);
  /// A change has two offsets, as one that changes a key makes two records.
  Record& add(Relation& relation, std::uint64_t half, Batch& batch);
  void add_row(Relation& relation, Operation operation, Value before, Value after, Batch& batch,
               std::uint64_t half = 1);

  TableFacts& tables_;
  std::string connector_;
  Offset position_;
  Lsn reached_;
  std::optional<Transaction> transaction_;
  std::unordered_map<Oid, std::optional<Relation>> relations_;
  Lsn change_lsn_ = 0;
  std::size_t change_size_ = 0;

  // For the batch in work.
  std::uint64_t generation_ = 0;
  const Shape* metadata_shape_ = nullptr;
  Value connector_text_;
  Value read_at_text_;
  Field key_change_{metadata_key::key_change};
};

}  // namespace penstock::postgres
