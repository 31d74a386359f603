#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/mark.hpp"
#include "core/value_pool.hpp"
#include "sql/dialect.hpp"

namespace penstock::sql {

/// Which field of a map goes to which column.
struct Projection {
  const ColumnSet* columns = nullptr;  ///< Equal sets of one Target have one address.
  std::vector<std::size_t> fields;
  /// The parts that an insert and an update write. Null if both write all of it.
  const Projection* inserted = nullptr;
  const Projection* updated = nullptr;
};

struct Row {
  Value image;
  const Projection* projection = nullptr;
  const ValuePool* values = nullptr;

  [[nodiscard]] const ColumnSet& columns() const { return *projection->columns; }
  /// The value for the column at this place of `columns()`.
  Value operator[](std::size_t place) const { return image.items()[projection->fields[place]]; }

  [[nodiscard]] bool is_written_in_parts() const { return projection->inserted != nullptr; }
  [[nodiscard]] Row to_insert() const {
    return is_written_in_parts() ? Row{image, projection->inserted, values} : *this;
  }
  [[nodiscard]] Row to_update() const {
    return is_written_in_parts() ? Row{image, projection->updated, values} : *this;
  }
};

/// All that the writer needs of one kind of database. What the data causes is a record error. Rows that are passed
/// together are at least one, have the same columns, and have distinct keys.
class Database {
 public:
  virtual ~Database() = default;

  /// Connects, shuts out any other writer of the same id, and gives the marks that were committed.
  virtual Result<Marks> open() = 0;

  /// After a lost connection, first restores what earlier writes left uncommitted. False if this write is a repeat of
  /// one whose commit went through.
  virtual Result<bool> start_write(bool will_commit) = 0;
  /// Commits the marks along with all that was written, if that was announced.
  virtual Status end_write(const Marks& marks) = 0;
  /// Takes back all since `start_write`, after any failure.
  virtual void undo_write(const Error& cause) = 0;
  /// Savepoints do not nest.
  virtual Status set_savepoint() = 0;
  virtual Status release_savepoint(bool roll_back) = 0;
  /// Checks the constraints that wait for the commit, and leaves them waiting.
  virtual Status check_deferred() = 0;

  /// Requires `open`.
  [[nodiscard]] virtual const Dialect& dialect() const = 0;

  virtual Result<std::optional<Target>> describe(const TableName& name) = 0;
  /// True also if we may not look.
  virtual Result<bool> has_rows(const Target& target) = 0;
  /// The types are stored types.
  virtual Status create(const TableName& name, const TableSchema& schema) = 0;
  virtual Status alter(const Target& target, const Alteration& alteration) = 0;
  /// Stores one entry of `target.origins`, with `is_ours` and `has_earlier_rows`.
  virtual Status save_origin(const Target& target, const std::string& origin) = 0;
  virtual Result<std::vector<TableName>> targets_of(const std::string& origin) = 0;

  /// The quickest way in. A row whose key exists may be an error.
  virtual Status load(const Target& target, std::span<const Row> rows) = 0;
  virtual Status upsert(const Target& target, const ColumnSet& key, std::span<const Row> rows) = 0;
  /// Leaves out the rows whose key exists.
  virtual Status insert_missing(const Target& target, const ColumnSet& key, std::span<const Row> rows) = 0;
  /// Sets the rows' columns where the key is the one at the same index of `keys`. Gives how many it found.
  virtual Result<std::uint64_t> update(const Target& target, std::span<const Row> keys, std::span<const Row> rows) = 0;
  virtual Status remove(const Target& target, std::span<const Row> keys) = 0;
  /// Removes one equal row for each, null being equal to null. These need not be distinct.
  virtual Status remove_one_each(const Target& target, std::span<const Row> rows) = 0;
  virtual Status empty(std::span<const TableName> tables) = 0;

  /// A change of rows may return before the server has answered. This gives the first failure among those, which names
  /// its table and is the cause of any later one. It must come before a savepoint is released.
  virtual Status await_changes() { return {}; }
};

}  // namespace penstock::sql
