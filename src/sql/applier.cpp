#include "sql/applier.hpp"

#include <algorithm>

namespace penstock::sql {
namespace {

using Kind = DeclaredType::Kind;

std::string origin_of(const Item& item) { return item.change->origin_in(*item.source); }

/// Whether the column holds the value just as it is spelled, so that other spellings are other values.
bool is_stored_as_spelled(Value value, const DeclaredType& type) {
  if (!type.native.empty()) return false;
  if (value.is(Type::integer)) return type.kind >= Kind::tinyint && type.kind <= Kind::bigint;
  return value.is(Type::null) || (value.is(Type::text) && type.kind == Kind::varchar);
}

const Column* declared_column(const Change& change, std::string_view name) {
  return change.declared == nullptr ? nullptr : change.declared->find(name);
}

}  // namespace

bool Applier::BindingKey::operator<(const BindingKey& other) const {
  const auto parts = [](const BindingKey& key) {
    return std::tie(key.row_shape, key.key_shape, key.declared, key.target.name, key.target.schema, key.origin.name,
                    key.origin.schema);
  };
  return parts(*this) < parts(other);
}

Applier::Applier(Database& database, const WriteSettings& settings, const std::string& id)
    : database_(database),
      applies_truncates_(settings.on_truncate != "skip"),
      forces_truncates_(settings.on_truncate == "force"),
      tables_(database, settings.drift_policy(), id, [this] {
        const Item* const fitting = std::exchange(misfit_, nullptr);
        PENSTOCK_TRY(flush());
        misfit_ = fitting;
        bindings_by_key_.clear();
        last_binding_ = nullptr;
        return Status();
      }) {}

Status Applier::apply(std::span<const Item> items, bool may_load) {
  may_load_ = may_load;
  misfit_ = nullptr;
  to_empty_.clear();
  pending_.clear();
  pending_places_.clear();
  bindings_by_key_.clear();
  last_binding_ = nullptr;
  bindings_.clear();
  partial_projections_.clear();
  column_sets_.clear();
  Status status = add_all(items);
  Status earlier = database_.await_changes();
  if (earlier.ok()) return status;
  misfit_ = nullptr;
  return earlier;
}

Status Applier::add_all(std::span<const Item> items) {
  for (const Item& item : items) PENSTOCK_TRY(add(item));
  return flush();
}

Status Applier::add(const Item& item) {
  const Change::Kind kind = item.change->kind;
  return kind == Change::Kind::truncate || kind == Change::Kind::declare ? add_marker(item) : add_row_change(item);
}

Status Applier::add_marker(const Item& item) {
  const bool truncates = item.change->kind == Change::Kind::truncate;
  if (truncates && !applies_truncates_) return {};
  // Truncates in a row go together, since foreign keys may join their tables.
  if (!pending_.empty()) PENSTOCK_TRY(flush());
  misfit_ = &item;
  if (truncates) {
    std::ranges::move(PENSTOCK_TRY(tables_.to_empty(*item.change, origin_of(item), forces_truncates_)),
                      std::back_inserter(to_empty_));
  } else {
    PENSTOCK_TRY(tables_.declare(*item.change, origin_of(item)));
  }
  misfit_ = nullptr;
  return {};
}

Status Applier::add_row_change(const Item& item) {
  using enum RowChange::Kind;
  const Change& change = *item.change;
  const bool has_key = change.key.is(Type::map);
  const Value old = item.leaving != nullptr ? item.leaving->key : change.old_row;

  if (change.kind == Change::Kind::remove) {
    const Value identity = has_key ? change.key : old;
    const Binding& binding = *PENSTOCK_TRY(bind(item, change, identity));
    if (binding.target == nullptr) return {};
    return queue(binding, has_key, {.kind = remove, .key = {identity, &binding.key, change.values}});
  }

  const Binding& binding = *PENSTOCK_TRY(bind(item, change, change.row));
  RowChange write{
      .kind = change.has_unknowns                               ? patch
              : change.kind == Change::Kind::insert || !has_key ? insert
                                                                : upsert,
      .row = {change.row, change.has_unknowns ? &known_part(binding.row, change.row) : &binding.row, change.values},
      .key = {has_key ? change.key : change.row, &binding.key, change.values}};
  if (old.is(Type::map)) {
    Change leaving = change;
    leaving.kind = Change::Kind::remove;
    if (has_key) leaving.key = old;
    const Binding& old_binding = *PENSTOCK_TRY(bind(item, leaving, old));
    const Row old_key{old, &old_binding.key, change.values};
    const auto stored = std::ranges::count(binding.target->columns, false, &Target::Column::is_generated);
    write.moves = has_key && (std::ssize(write.row.columns()) < stored || write.row.is_written_in_parts() ||
                              binding.target->is_order_sensitive);
    if (write.moves) {
      write.key = old_key;
      if (write.kind == insert) write.kind = upsert;
    } else {
      write.completes_move = has_key;
      PENSTOCK_TRY(queue(old_binding, has_key, {.kind = remove, .key = old_key}));
    }
  }
  return queue(binding, has_key, write);
}

Result<const Applier::Binding*> Applier::bind(const Item& item, const Change& change, Value row) {
  // A delete's binding has only the key.
  const std::uint64_t identity_shape = change.key.is(Type::map) ? change.key.shape().id : row.shape().id;
  const BindingKey key{change.kind == Change::Kind::remove ? 0 : row.shape().id, identity_shape, change.declared,
                       change.target, change.origin};
  if (last_binding_ == nullptr || last_key_ != key) {
    const auto known = bindings_by_key_.find(key);
    last_key_ = key;
    last_binding_ = known == bindings_by_key_.end() ? nullptr : known->second;
  }
  const Binding* binding = last_binding_;
  const auto still_holds = [&](const auto& watched) {
    return row.items()[watched.first].annotation() == watched.second;
  };
  if (binding != nullptr && binding->target != nullptr && std::ranges::all_of(binding->watched, still_holds))
    return binding;

  misfit_ = &item;
  binding = PENSTOCK_TRY(make_binding(item, change, row));
  misfit_ = nullptr;
  return last_binding_ = bindings_by_key_[key] = binding;
}

Result<const Applier::Binding*> Applier::make_binding(const Item& item, const Change& change, Value row) {
  Binding binding{PENSTOCK_TRY(item.is_replayed ? tables_.fit_replayed(change, origin_of(item))
                                                : tables_.fit(change, origin_of(item)))};
  if (binding.target == nullptr) return &bindings_.emplace_back();
  const Target& target = *binding.target;

  if (change.kind != Change::Kind::remove) {
    binding.row = PENSTOCK_TRY(project(target, row, [](std::size_t) { return true; }));
    divide(binding.row, change);
    for (std::size_t place = 0; target.is_ours && place < binding.row.fields.size(); ++place) {
      const std::size_t field = binding.row.fields[place];
      if (change.declared == nullptr || target.columns[(*binding.row.columns)[place]].type.kind == Kind::decimal)
        binding.watched.emplace_back(field, row.items()[field].annotation());
    }
  }

  const bool has_key = change.key.is(Type::map);
  const Value identity = has_key ? change.key : row;
  const auto declared = [&](std::size_t field) { return declared_column(change, identity.shape().names[field]); };
  binding.key = PENSTOCK_TRY(project(target, identity, [&](std::size_t field) {
    return has_key || declared(field) == nullptr ||
           (!declared(field)->lineage.varies && is_always_written(*declared(field)));
  }));
  if (has_key && change.kind != Change::Kind::remove)
    PENSTOCK_TRY(check_unique_key(target, *binding.key.columns, database_.dialect()));
  if (has_key && binding.key.fields.size() < identity.items().size())
    return fatal_error("table " + quoted(target.name.label()) +
                       " generates a column that the records have in their key");
  for (std::size_t place = 0; place < binding.key.fields.size(); ++place) {
    const Column* column = declared(binding.key.fields[place]);
    const DeclaredType& type = target.columns[(*binding.key.columns)[place]].type;
    const bool has_free_spelling = has_key && (!type.native.empty() || (type.kind == Kind::decimal && !type.scale));
    binding.is_canonical.push_back(column != nullptr && database_.dialect().stored_type(column->type) == type &&
                                   (!has_free_spelling || !column->lineage.copy_of.empty()));
  }
  return &bindings_.emplace_back(std::move(binding));
}

Result<Projection> Applier::project(const Target& target, Value row, const std::function<bool(std::size_t)>& includes) {
  std::map<std::size_t, std::size_t> fields;
  for (std::size_t field = 0; field < row.items().size(); ++field) {
    const std::string_view name = row.shape().names[field];
    const bool is_in_place = field < target.columns.size() && target.columns[field].name == name;
    const std::optional<std::size_t> column = is_in_place ? field : find_column(target, name);
    if (!column) return record_error("table " + quoted(target.name.label()) + " has no column " + quoted(name));
    if (target.columns[*column].is_generated || !includes(field)) continue;
    if (!fields.emplace(*column, field).second) {
      return record_error("two fields fit column " + quoted(target.columns[*column].name),
                          "rename one, or give the table both");
    }
  }
  ColumnSet columns;
  Projection projection;
  for (const auto& [column, field] : fields) {
    columns.push_back(column);
    projection.fields.push_back(field);
  }
  projection.columns = &*column_sets_.insert(std::move(columns)).first;
  return projection;
}

Projection& Applier::part_of(const Projection& whole, const std::function<bool(std::size_t)>& includes) {
  ColumnSet columns;
  Projection& part = partial_projections_.emplace_back();
  for (std::size_t place = 0; place < whole.fields.size(); ++place) {
    if (!includes(whole.fields[place])) continue;
    columns.push_back((*whole.columns)[place]);
    part.fields.push_back(whole.fields[place]);
  }
  part.columns = &*column_sets_.insert(std::move(columns)).first;
  return part;
}

const Projection& Applier::known_part(const Projection& whole, Value row) {
  return part_of(whole.updated != nullptr ? *whole.updated : whole,
                 [&](std::size_t field) { return !row.items()[field].is(Type::unknown); });
}

void Applier::divide(Projection& whole, const Change& change) {
  if (change.declared == nullptr || std::ranges::all_of(change.declared->columns, is_always_written)) return;
  const auto part_with = [&](bool Column::* flag) {
    return &part_of(whole, [&](std::size_t field) {
      const Column* column = declared_column(change, change.row.shape().names[field]);
      return column == nullptr || column->*flag;
    });
  };
  whole.inserted = part_with(&Column::is_inserted);
  whole.updated = part_with(&Column::is_updated);
}

Status Applier::queue(const Binding& binding, bool has_key, RowChange change) {
  const Target& target = *binding.target;
  for (std::size_t place = 0; place < binding.is_canonical.size() && change.has_exact_key; ++place) {
    change.has_exact_key = binding.is_canonical[place] ||
                           is_stored_as_spelled(change.key[place], target.columns[change.key.columns()[place]].type);
  }
  const auto fits = [&](const Pending& each) { return each.key == binding.key.columns && each.has_key == has_key; };
  if (pending_.empty() || pending_[last_pending_].target != &target || !fits(pending_[last_pending_])) {
    const auto place = pending_places_.find(&target);
    // A table that minds the order is always alone here.
    const bool minds_order =
        !pending_.empty() && (target.is_order_sensitive || pending_.front().target->is_order_sensitive);
    if (minds_order || (place != pending_places_.end() && !fits(pending_[place->second]))) PENSTOCK_TRY(flush());
    last_pending_ = pending_places_.try_emplace(&target, pending_.size()).first->second;
    if (last_pending_ == pending_.size()) pending_.push_back({&target, binding.key.columns, has_key});
  }
  pending_[last_pending_].changes.push_back(change);
  return {};
}

Status Applier::flush() {
  if (!to_empty_.empty()) PENSTOCK_TRY(database_.empty(std::exchange(to_empty_, {})));
  for (const Pending& each : pending_) {
    const Status status = apply_changes(database_, *each.target, each.changes, {each.has_key, may_load_});
    if (!status.ok()) return status.error().within("table " + quoted(each.target->name.label()));
  }
  pending_.clear();
  pending_places_.clear();
  return {};
}

}  // namespace penstock::sql
