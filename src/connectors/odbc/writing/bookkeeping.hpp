#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/odbc/writing/edit.hpp"
#include "connectors/odbc/writing/target_table.hpp"
#include "core/mark.hpp"

namespace penstock::odbc::writing {

/// The two tables that a destination keeps beside its data: `penstock_odbc_marks` and `penstock_odbc_tables`.
/// docs/state.md describes them. The edits that it gives hold until its next call.
class Bookkeeping {
 public:
  /// `writer` names the destination, and `route` the settings by which it chooses tables. An empty `schema` is the
  /// connection's. `channel` must outlive it.
  Bookkeeping(Channel& channel, const std::string& schema, std::string writer, std::string route);

  [[nodiscard]] bool is_own(const sql::TableName& name) const { return name == marks_ || name == tables_; }
  /// The statements that make what is missing.
  Result<std::vector<std::string>> sql_to_create() const;
  [[nodiscard]] std::string sql_to_forget_marks() const;
  /// Outside a transaction: makes the tables and this writer's row.
  Status create();

  /// The last commit's number, or 0. Waits until no earlier transaction of this writer can still commit, and holds off
  /// later ones until this one ends.
  Result<std::uint64_t> lock();
  /// Locks too, and replaces that number. False if it was not `last`.
  Result<bool> claim(std::uint64_t last, std::uint64_t next);

  /// Gives none, and removes them, if all the tables that were written have since been dropped or emptied.
  Result<Marks> load_marks();
  std::vector<Edit> to_save(const Marks& marks);

  /// Fills in who has written the table, and whether we created it.
  Status load_origins(sql::Target& target) const;
  Edit to_save_origin(const sql::Target& target, const std::string& origin);
  Result<std::vector<sql::TableName>> targets_of(const std::string& origin) const;
  Result<bool> knows(const sql::TableName& name) const;
  /// They forget any earlier table of that name.
  std::vector<Edit> to_note_creation(const sql::TableName& name);

 private:
  struct Origin;

  [[nodiscard]] std::string select(const sql::TableName& table, std::string_view column,
                                   std::initializer_list<std::string_view> equal) const;
  /// The server leaves out most of those whose content does not begin with `start`.
  Result<std::vector<Origin>> origins_where(std::string_view column, std::string_view value,
                                            std::string_view start = {}) const;
  [[nodiscard]] Edit edit_of(Edit::Kind kind, const sql::TableName& table) const;
  void add_row(Edit& edit, std::string_view entry, std::string_view subject, std::string_view content);
  void add_origin(Edit& edit, const Origin& origin);
  Status check_format(const sql::TableName& table) const;

  Channel& channel_;
  sql::TableName marks_;
  sql::TableName tables_;
  std::string writer_;
  std::string route_;
  std::string own_entry_;  // Of the row that holds the last commit's number.
  ValuePool values_;
};

}  // namespace penstock::odbc::writing
