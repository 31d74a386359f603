#include "sql/change_set.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/buffer.hpp"
#include "core/json_writer.hpp"
#include "core/unknown_remedy.hpp"

namespace penstock::sql {
namespace {

/// Below this many rows an upsert is as quick as a load.
constexpr std::size_t rows_worth_loading = 64;

Error row_is_missing() {
  return record_error("the update lacks a value that the source's log did not carry, and its row is not in the table",
                      unknown_remedy("snapshot the table again"));
}

bool covers(const Row& later, const Row& earlier) {
  return &later.columns() == &earlier.columns() || std::ranges::includes(later.columns(), earlier.columns());
}

Status load_in_runs(Database& database, const Target& target, std::span<const Row> rows) {
  for (auto first = rows.begin(); first != rows.end();) {
    const auto last =
        std::find_if(first, rows.end(), [&](const Row& row) { return &row.columns() != &first->columns(); });
    PENSTOCK_TRY(database.load(target, {std::exchange(first, last), last}));
  }
  return {};
}

/// `keys` and `rows` go together.
Status upsert(Database& database, const Target& target, std::span<const Row> keys, std::span<const Row> rows) {
  if (!rows.front().is_written_in_parts()) return database.upsert(target, keys.front().columns(), rows);
  std::vector<Row> parts(rows.size());
  std::ranges::transform(rows, parts.begin(), &Row::to_update);
  PENSTOCK_TRY(database.update(target, keys, parts));
  std::ranges::transform(rows, parts.begin(), &Row::to_insert);
  return database.insert_missing(target, keys.front().columns(), parts);
}

/// For rows with no key that only the database can match up. Each remove then finds a row if it had one at its time.
Status load_and_then_remove(Database& database, const Target& target, std::span<const RowChange> changes) {
  std::vector<Row> inserted;
  std::vector<Row> removed;
  for (const RowChange& change : changes)
    change.kind == RowChange::Kind::remove ? removed.push_back(change.key) : inserted.push_back(change.row.to_insert());
  PENSTOCK_TRY(load_in_runs(database, target, inserted));
  return removed.empty() ? Status() : database.remove_one_each(target, removed);
}

/// Gathers what happens to each row, for as long as all of it can be done as removes, then upserts, then patches.
class Round {
 public:
  /// With `keeps_order`, a round has only consecutive changes of one kind, to different rows.
  Round(Database& database, const Target& target, ChangeRules rules, bool keeps_order)
      : database_(database),
        target_(target),
        has_key_(rules.has_key),
        may_load_(rules.may_load),
        keeps_order_(keeps_order) {}

  Status add(const RowChange& change) {
    if (change.moves) return move(change);
    if (keeps_order_ && last_ != nullptr && !is_like_last(change)) PENSTOCK_TRY(finish());
    Fate* fate = &fate_of(change.key);
    if (!absorb(*fate, change)) {
      PENSTOCK_TRY(finish());
      absorb(fate_of(change.key), change);
    }
    last_ = &change;
    return {};
  }

  Status finish() {
    std::vector<Row> removed;
    std::vector<Row> inserted;
    std::map<const ColumnSet*, KeyedRows> upserted;
    std::map<const ColumnSet*, KeyedRows> patched;
    const bool loads = may_load_ && !keeps_order_ &&
                       std::cmp_greater_equal(std::ranges::count_if(fates_, &Fate::is_new), rows_worth_loading);
    for (const Fate& fate : fates_) {
      removed.insert(removed.end(), fate.removals, fate.key);
      for (const RowChange* each : fate.inserts) inserted.push_back(each->row.to_insert());
      if (fate.upsert != nullptr && loads && fate.is_new) {
        inserted.push_back(fate.upsert->row.to_insert());
      } else if (fate.upsert != nullptr) {
        upserted[&fate.upsert->row.columns()].add(fate.key, fate.upsert->row);
      }
      if (fate.patch != nullptr) patched[&fate.patch->row.columns()].add(fate.key, fate.patch->row);
    }
    if (!removed.empty())
      PENSTOCK_TRY(has_key_ ? database_.remove(target_, removed) : database_.remove_one_each(target_, removed));
    PENSTOCK_TRY(load_in_runs(database_, target_, inserted));
    for (const auto& [columns, set] : upserted) PENSTOCK_TRY(upsert(database_, target_, set.keys, set.rows));
    for (const auto& [columns, set] : patched) {
      if (PENSTOCK_TRY(database_.update(target_, set.keys, set.rows)) < set.rows.size()) return row_is_missing();
    }
    fates_.clear();
    places_ = {};
    identities_.reset();
    last_ = nullptr;
    return {};
  }

 private:
  struct KeyedRows {
    std::vector<Row> keys;
    std::vector<Row> rows;

    void add(const Row& key, const Row& row) {
      keys.push_back(key);
      rows.push_back(row);
    }
  };

  /// What becomes of the rows of one key.
  struct Fate {
    Row key;
    std::size_t removals = 0;
    std::vector<const RowChange*> inserts;  // Only where there is no key.
    const RowChange* upsert = nullptr;
    const RowChange* patch = nullptr;
    bool is_new = false;  // Its upsert began as an insert.
  };

  [[nodiscard]] bool is_like_last(const RowChange& change) const {
    const auto plain = [](RowChange::Kind kind) {
      return kind == RowChange::Kind::insert ? RowChange::Kind::upsert : kind;
    };
    return plain(change.kind) == plain(last_->kind) &&
           (change.kind == RowChange::Kind::remove || &change.row.columns() == &last_->row.columns());
  }

  /// False if the change must wait for the next round.
  bool absorb(Fate& fate, const RowChange& change) const {
    if (keeps_order_ && (fate.removals > 0 || !fate.inserts.empty() || fate.upsert != nullptr || fate.patch != nullptr))
      return false;
    if (fate.upsert != nullptr && fate.upsert->completes_move) return false;
    if (change.kind == RowChange::Kind::remove) {
      if (fate.inserts.empty()) {
        fate.removals = has_key_ ? 1 : fate.removals + 1;
      } else {
        fate.inserts.pop_back();
      }
      fate.upsert = fate.patch = nullptr;
      return true;
    }
    if (!has_key_) {
      fate.inserts.push_back(&change);
      return true;
    }
    if (fate.patch != nullptr && !covers(change.row, fate.patch->row)) return false;
    if (change.kind == RowChange::Kind::patch) {
      fate.patch = &change;
      return true;
    }
    if (fate.upsert != nullptr && (change.row.is_written_in_parts() || !covers(change.row, fate.upsert->row)))
      return false;
    if (fate.upsert == nullptr) fate.is_new = change.kind == RowChange::Kind::insert;
    fate.upsert = &change;
    fate.patch = nullptr;
    return true;
  }

  Fate& fate_of(const Row& key) {
    identity_.clear();
    for (std::size_t place = 0; place < key.columns().size(); ++place) {
      std::ignore = json_.write(key[place], identity_);  // A key holds nothing unknown.
      // A list's attributes can be part of its value, as an array's bounds are.
      if (key[place].is(Type::list)) {
        for (const FieldAttribute& attribute : key.values->annotation_of(key[place]).attributes)
          identity_.append(attribute.value);
      }
      identity_.append(',');
    }
    if (const auto known = places_.find(identity_.view()); known != places_.end()) return fates_[known->second];
    places_.emplace(identities_.copy(identity_.view()), fates_.size());
    return fates_.emplace_back(Fate{key});
  }

  /// A true update, so that foreign keys follow it.
  Status move(const RowChange& change) {
    PENSTOCK_TRY(finish());
    const Row updated = change.row.to_update();
    if (PENSTOCK_TRY(database_.update(target_, {&change.key, 1}, {&updated, 1})) > 0) return {};
    if (change.kind == RowChange::Kind::patch) return row_is_missing();
    const Row inserted = change.row.to_insert();
    return database_.upsert(target_, change.key.columns(), {&inserted, 1});
  }

  Database& database_;
  const Target& target_;
  bool has_key_;
  bool may_load_;
  bool keeps_order_;
  std::vector<Fate> fates_;
  std::unordered_map<std::string_view, std::size_t> places_;
  Arena identities_;
  Buffer identity_;
  JsonWriter json_;
  const RowChange* last_ = nullptr;
};

}  // namespace

Status apply_changes(Database& database, const Target& target, std::span<const RowChange> changes, ChangeRules rules) {
  const bool only_inserts =
      std::ranges::all_of(changes, [](const RowChange& each) { return each.kind == RowChange::Kind::insert; });
  if (only_inserts && (!rules.has_key || (rules.may_load && changes.size() >= rows_worth_loading))) {
    std::vector<Row> rows(changes.size());
    std::ranges::transform(changes, rows.begin(), [](const RowChange& each) { return each.row.to_insert(); });
    return load_in_runs(database, target, rows);
  }
  const bool is_exact = std::ranges::all_of(changes, &RowChange::has_exact_key);
  const bool minds_order = target.is_order_sensitive || (!rules.has_key && !target.unique_keys.empty());
  if (!rules.has_key && !minds_order && !is_exact) return load_and_then_remove(database, target, changes);
  const bool keeps_order = minds_order || !is_exact;
  Round round(database, target, rules, keeps_order);
  for (const RowChange& change : changes) PENSTOCK_TRY(round.add(change));
  return round.finish();
}

}  // namespace penstock::sql
