#include "formats/debezium/events.hpp"

namespace penstock::debezium {
namespace {

/// Bounds the memory that plans for old layouts hold.
constexpr std::size_t max_plans = 4096;

std::string_view code_of(Operation operation) {
  switch (operation) {
    case Operation::create: return "c";
    case Operation::update: return "u";
    case Operation::remove: return "d";
    case Operation::snapshot: return "r";
  }
  return {};
}

/// Whether both images of an update have a key, and not the same.
bool moves_row(const Record& record) {
  if (record.operation != Operation::update || !record.before.is(Type::map) || !record.after.is(Type::map))
    return false;
  return std::ranges::any_of(record.table->key, [&](std::size_t index) {
    const std::string& name = record.table->columns[index].name;
    const Value old = record.before.find(name);
    return !old.is(Type::missing) && !old.is(Type::unknown) && !identical(old, record.after.find(name));
  });
}

}  // namespace

Result<std::span<const Event>> EventMaker::events_of(const Record& record, const Options& options, ValuePool& values) {
  using Image = TablePlan::Image;
  if (record.is_marker() && !(record.marker == Marker::truncate && options.truncates)) return std::span<const Event>();
  TablePlan& plan = *PENSTOCK_TRY(plan_for(record.table, options, values));
  envelope_.start(record, options, values);
  if (record.is_marker()) {
    events_[0] = {&plan, Value(), envelope_.around("t", Value(), Value())};
    return std::span<const Event>(events_).first(1);
  }

  const bool is_delete = record.operation == Operation::remove;
  const bool has_only_key = is_delete && record.before.is(Type::null) && record.key.is(Type::map);
  const Value before = PENSTOCK_TRY(plan.row_of(has_only_key ? record.key : record.before, Image::before, values));
  const Value after = PENSTOCK_TRY(plan.row_of(record.after, Image::after, values));
  if (moves_row(record)) {
    events_[0] = {&plan, plan.key_of(before, values), envelope_.around("d", before, Value()), true, true};
    events_[1] = {&plan, plan.key_of(after, values), envelope_.around("c", Value(), after), false, true};
    return std::span<const Event>(events_);
  }
  events_[0] = {&plan, plan.key_of(is_delete ? before : after, values),
                envelope_.around(code_of(record.operation), before, after), is_delete,
                metadata_text(record, key_change_) == "true"};
  return std::span<const Event>(events_).first(1);
}

Result<TablePlan*> EventMaker::plan_for(const TableSchema* table, const Options& options, const ValuePool& values) {
  if (table == nullptr) {
    return record_error("the debezium format needs declared columns",
                        "give the source `attributes`, and use only steps that state their columns");
  }
  if (tables_.size() > max_plans) tables_.clear();
  KnownTable& known = tables_[table];
  if (known.checked_in != values.generation()) [[unlikely]] {
    if (!known.plan || known.plan->table() != *table) known.plan = PENSTOCK_TRY(TablePlan::make(*table, options));
    known.checked_in = values.generation();
  }
  return known.plan.get();
}

}  // namespace penstock::debezium
