#include "connectors/postgres/captured_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clients/postgres/quoting.hpp"
#include "connectors/postgres/slot.hpp"
#include "core/log.hpp"

namespace penstock::postgres {
namespace {

bool is_same_column(const SourceColumn& one, const SourceColumn& other) {
  return one.name == other.name && one.type == other.type && one.modifier == other.modifier;
}

/// The log does not mark the key of a table that logs whole rows. One of its columns that has been renamed since is
/// known by its place.
std::vector<std::string> key_among(std::span<const SourceColumn> then, const SourceTable& table,
                                   std::span<const SourceColumn> now) {
  std::vector<std::string> key = table.key;
  for (std::string& name : key) {
    const auto place = static_cast<std::size_t>(std::ranges::find(now, name, &SourceColumn::name) - now.begin());
    const bool was_renamed = std::ranges::count(then, name, &SourceColumn::name) == 0 &&
                             place < std::min(then.size(), now.size()) && then[place].type == now[place].type &&
                             std::ranges::count(now, then[place].name, &SourceColumn::name) == 0;
    if (was_renamed) name = then[place].name;
  }
  return key;
}

}  // namespace

Status CapturedTables::learn(std::vector<SourceTable> tables, Lsn lsn) {
  for (SourceTable& table : tables) {
    if (!state_.tables.contains(table.oid)) continue;
    TableState& state = state_.tables.at(table.oid);
    Premises premises = Premises::of(table, publication_);
    premises.column_numbers = state.premises.column_numbers;
    if (state.premises.may_have_lost_rows(premises)) premises.partition_files = state.premises.partition_files;
    // Until it is copied again, its changes go by what held before.
    const bool holds = state.premises.broken_by(premises).empty();
    if (!holds && described_.contains(table.oid)) continue;
    if (holds && std::exchange(state.premises, premises) != premises) PENSTOCK_TRY(store_.save(state));
    for (const Leaf& leaf : table.leaves) roots_[leaf.oid] = table.oid;
    SourceTable& known = described_[table.oid];
    if (known.columns != table.columns) news_[table.oid] = lsn;
    known = std::move(table);
  }
  return {};
}

/// Neither the log nor a destination can see that a column was dropped and added again with no row in between.
Status CapturedTables::check_columns(const SourceTable& table) {
  TableState& state = state_.tables.at(table.oid);
  const auto numbers = Premises::of(table, publication_).column_numbers;
  for (const auto& [name, number] : state.premises.column_numbers) {
    if (!numbers.contains(name) || numbers.at(name) == number) continue;
    log::warn(fmt::format("{}: {} is copied again, since its column {} was replaced by another of that name", id_,
                          table.sql_name(), identifier(name)));
    has_requested_snapshot_ = true;
    return store_.save({}, {.requests = {table.oid}});
  }
  return std::exchange(state.premises.column_numbers, numbers) == numbers ? Status() : store_.save(state);
}

std::optional<Lsn> CapturedTables::next_news() const {
  if (news_.empty()) return std::nullopt;
  return std::ranges::min_element(news_, {}, [](const auto& entry) { return entry.second; })->second;
}

Result<std::vector<TableLayout>> CapturedTables::take_new_layouts(Lsn lsn) {
  std::vector<TableLayout> layouts;
  for (const auto& [oid, from] : news_) {
    if (from > lsn) continue;
    const SourceTable& table = described_.at(oid);
    PENSTOCK_TRY(check_columns(table));
    layouts.push_back(
        PENSTOCK_TRY(TableLayout::make(table.name, publication_.columns_of(table), table.key, types_, connection_)));
  }
  std::erase_if(news_, [&](const auto& entry) { return entry.second <= lsn; });
  return layouts;
}

Result<std::optional<Relation>> CapturedTables::relate(Oid oid, char identity,
                                                       std::span<const Relation::SentColumn> sent) {
  // Changes from before a publication sent partitions under their root's name come under their own.
  const Oid root = state_.tables.contains(oid) || !roots_.contains(oid) ? oid : roots_[oid];
  if (!state_.tables.contains(root)) return std::optional<Relation>();
  const TableRef& table = state_of(root).table;
  if (!std::ranges::equal(sent, publication_.columns_of(described_[root]), is_same_column,
                          &Relation::SentColumn::column) &&
      root == oid) {
    std::vector<SourceTable> now = PENSTOCK_TRY(describe_tables(connection_, {&table, 1}));
    PENSTOCK_TRY(learn(std::move(now), PENSTOCK_TRY(current_lsn(connection_))));
  }

  // The log has the names and types of that time. Only the catalogue has the rest, as it is now.
  const SourceTable& now = described_[root];
  std::vector<SourceColumn> columns;
  std::vector<std::size_t> places;
  std::vector<bool> is_identity;
  std::vector<std::string> key;
  for (const auto& [column, in_identity] : sent) {
    const auto known =
        std::ranges::find_if(now.columns, [&](const SourceColumn& each) { return is_same_column(each, column); });
    const bool is_left_out =
        known != now.columns.end() && known->generation != 0 && !publication_.has_generated_columns;
    places.push_back(is_left_out ? Shape::absent : columns.size());
    if (is_left_out) continue;
    columns.push_back(known != now.columns.end() ? *known : column);
    // One that has been retyped since still tells whether older rows may have a value.
    if (const auto named = std::ranges::find(now.columns, column.name, &SourceColumn::name); named != now.columns.end())
      columns.back().default_value = named->default_value;
    is_identity.push_back(in_identity);
    if (in_identity) key.push_back(column.name);
  }
  std::erase_if(state_.tables.at(root).premises.column_numbers,
                [&](const auto& known) { return std::ranges::count(columns, known.first, &SourceColumn::name) == 0; });
  if (identity == 'f') key = key_among(columns, now, publication_.columns_of(now));
  if (std::ranges::is_permutation(key, now.key)) key = now.key;
  TableLayout layout = PENSTOCK_TRY(TableLayout::make(table.name, columns, key, types_, connection_));
  return std::optional(
      Relation{root, RowReader(std::move(layout)), std::move(places), std::move(is_identity), now.is_partitioned});
}

Result<Value> CapturedTables::fetch_row(Relation& relation, std::span<const std::string> key, ValuePool& values) {
  const TableLayout& layout = relation.reader.layout();
  TableState& state = state_.tables.at(relation.table);
  std::size_t parameter = 0;
  const std::string condition = list_of(
      layout.schema->key,
      [&](std::size_t index) {
        return fmt::format("{} = ${}", identifier(layout.schema->columns[index].name), ++parameter);
      },
      " AND ");
  const Result<Rows> rows =
      connection_.run(fmt::format("SELECT {} FROM {}{} WHERE {}", layout.select_list(),
                                  described_[relation.table].is_partitioned ? "" : "ONLY ",
                                  identifier(state.table.name.schema, state.table.name.name), condition),
                      {key.begin(), key.end()});
  if (!rows.ok()) {
    if (rows.error().kind == Error::Kind::transient) return rows.error();
    return fatal_error(
        "cannot complete a resumed snapshot of " + state.table.name.label() + ": " + rows.error().message,
        "snapshot the table again with `penstock pipelines snapshot`");
  }
  if (rows->empty()) {
    // The change that took it away may need the same help.
    state.overlap_end = std::max(state.overlap_end, PENSTOCK_TRY(current_lsn(connection_)));
    PENSTOCK_TRY(store_.save(state));
    return Value();
  }
  const auto [row, slots] = relation.reader.new_row(values);
  for (std::size_t index = 0; index < slots.size(); ++index) {
    const std::optional<std::string> text = rows->front().text_or_null(static_cast<int>(index));
    const ValueReader& column = relation.reader.column(index);
    slots[index] = text ? column.read(values.arena().copy(std::string_view(*text)), values) : column.null();
  }
  return row;
}

}  // namespace penstock::postgres
