#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "sql/change_set.hpp"
#include "sql/tables.hpp"

namespace penstock::sql {

/// A change on its way into the database.
struct Item {
  const Change* change = nullptr;
  const Change* leaving = nullptr;  ///< For the insert of a key change, its delete.
  const std::string* source = nullptr;
  std::uint32_t delivery = 0;
  std::uint32_t record = 0;
  bool is_replayed = false;  ///< From a dead letter, so its columns may be those of long ago.
};

/// Sorts changes by table, matches their fields to columns, and has each table's share applied as a set.
class Applier {
 public:
  Applier(Database& database, const WriteSettings& settings, const std::string& id);

  /// A failure may leave any part done. With `may_load`, a key that exists already may be the cause.
  Status apply(std::span<const Item> items, bool may_load);
  /// After a failure: the item that no table could be made to fit, if that was the cause.
  [[nodiscard]] const Item* misfit() const { return misfit_; }
  Tables& tables() { return tables_; }

 private:
  /// How rows of one layout go into one table.
  struct Binding {
    const Target* target = nullptr;
    Projection row;
    Projection key;
    /// The key's places whose values are spelled in one way only.
    std::vector<bool> is_canonical;
    /// Fields whose annotation decides their column's type.
    std::vector<std::pair<std::size_t, AnnotationId>> watched;
  };
  struct BindingKey {
    std::uint64_t row_shape = 0;
    std::uint64_t key_shape = 0;
    const TableSchema* declared = nullptr;
    Change::Name target;
    Change::Name origin;

    bool operator==(const BindingKey&) const = default;
    bool operator<(const BindingKey& other) const;
  };
  struct Pending {
    const Target* target = nullptr;
    const ColumnSet* key = nullptr;
    bool has_key = false;
    std::vector<RowChange> changes;
  };

  Status add_all(std::span<const Item> items);
  Status add(const Item& item);
  Status add_row_change(const Item& item);
  Status add_marker(const Item& item);
  Result<const Binding*> bind(const Item& item, const Change& change, Value row);
  Result<const Binding*> make_binding(const Item& item, const Change& change, Value row);
  Result<Projection> project(const Target& target, Value row, const std::function<bool(std::size_t field)>& includes);
  /// `includes` is asked about each field.
  Projection& part_of(const Projection& whole, const std::function<bool(std::size_t field)>& includes);
  const Projection& known_part(const Projection& whole, Value row);
  void divide(Projection& whole, const Change& change);
  Status queue(const Binding& binding, bool has_key, RowChange change);
  Status flush();

  Database& database_;
  bool applies_truncates_;
  bool forces_truncates_;
  Tables tables_;
  bool may_load_ = false;
  const Item* misfit_ = nullptr;

  // What is gathered for the next flush, and what that points to.
  std::vector<TableName> to_empty_;
  std::vector<Pending> pending_;
  std::map<const Target*, std::size_t> pending_places_;
  std::size_t last_pending_ = 0;
  std::set<ColumnSet> column_sets_;
  std::deque<Binding> bindings_;
  std::deque<Projection> partial_projections_;
  std::map<BindingKey, const Binding*> bindings_by_key_;
  BindingKey last_key_;
  const Binding* last_binding_ = nullptr;
};

}  // namespace penstock::sql
