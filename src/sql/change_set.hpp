#pragma once

#include <cstdint>
#include <span>

#include "sql/database.hpp"

namespace penstock::sql {

/// One change to one row of a Target.
struct RowChange {
  enum class Kind : std::uint8_t {
    insert,  ///< With a key, an upsert whose row is probably new.
    upsert,
    patch,  ///< An update that lacks some columns, so the row must exist.
    remove,
  };

  Kind kind = Kind::insert;
  Row row;  ///< Unused for a remove.
  /// The key of the row as it was; in a table with none, all columns by which it is known.
  Row key;
  bool moves = false;  ///< An upsert or patch that gives the row another key.
  /// An upsert that follows the remove of its row's old key. If it is refused, that must not happen either.
  bool completes_move = false;
  /// Keys that differ here are different in the database too, as `7` and `07` are not.
  bool has_exact_key = true;
};

struct ChangeRules {
  bool has_key = false;
  /// Many inserts in a row may be loaded, on the chance that none of their keys exists.
  bool may_load = false;
};

/// Applies the changes in few statements, with the same result as one at a time. Their keys have the same columns.
Status apply_changes(Database& database, const Target& target, std::span<const RowChange> changes, ChangeRules rules);

}  // namespace penstock::sql
