#include "formats/kcop/plan_cache.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/log.hpp"
#include "core/text.hpp"
#include "formats/avro/derivation.hpp"

namespace penstock::kcop {
namespace {

using Kind = DeclaredType::Kind;

Error no_type(std::string_view column) {
  return record_error("column " + quoted(column) + " has no declared type",
                      "declare it under the source's `attributes`, or compute it with sql:cast");
}

}  // namespace

Result<const TablePlan*> PlanStore::plan_for(const TableSchema& table) {
  const std::string label = label_of(table);
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = plans_.equal_range(label);
  const auto known = std::find_if(first, end, [&](const auto& entry) { return entry.second.table == table; });
  if (known != end) return &known->second;

  Result<TablePlan> plan = TablePlan::compile(table, configuration_);
  if (!plan.ok()) return plan.error().within("table " + label);
  if (first == end) warn_of_shared_subject(*plan);
  return &plans_.emplace(label, std::move(*plan))->second;
}

void PlanStore::warn_of_shared_subject(const TablePlan& plan) {
  const auto [first, is_alone] = first_table_in_topic_.emplace(plan.route.topic, label_of(plan.table));
  if (is_alone || configuration_.flavour.encoding != Encoding::binary) return;
  log::warn(fmt::format("{} shares the topic {} with {}, so the compatibility of its subjects must be NONE",
                        label_of(plan.table), plan.route.topic, first->second));
}

KnownTable::KnownTable(const TableSchema& declared, std::string_view schema_name)
    : declared_(declared), schema_name_(schema_name), absent_row_(declared.columns.size(), Value::missing()) {
  for (std::size_t index = 0; index < declared.columns.size(); ++index) {
    const Kind kind = declared.columns[index].type.kind;
    if (kind == Kind::undeclared || kind == Kind::decimal) open_columns_.push_back({index});
  }
}

bool KnownTable::is_for(const TableSchema& declared, std::string_view schema_name, const ValuePool& values) {
  if (generation_ != values.generation() && declared_ != declared) return false;
  generation_ = values.generation();
  return bytes::equal(schema_name_, schema_name);
}

Result<std::span<const Value>> KnownTable::columns_of(Value image, ValuePool& values) {
  if (image.is(Type::null)) return std::span<const Value>(absent_row_);
  if (!image.is(Type::map)) {
    return record_error(fmt::format("the record holds {}, not a row", name_of(image.type())),
                        "give the source a format that has columns");
  }
  const Shape& shape = image.shape();
  if (shape.id == ordered_shape_id_ || std::ranges::equal(shape.names, declared_.columns, {}, {}, &Column::name)) {
    ordered_shape_id_ = shape.id;
    return image.items();
  }
  const std::span<const std::size_t> places = places_.in(shape, declared_);
  if (const auto stray = places_.stray()) return no_type(*stray);
  const std::span row(values.arena().allocate<Value>(places.size()), places.size());
  std::ranges::transform(places, row.begin(), [&](std::size_t place) {
    return place == Shape::absent ? Value::missing() : image.items()[place];
  });
  return std::span<const Value>(row);
}

Result<const TablePlan*> KnownTable::plan_for(std::span<const Value> row, bool needs_only_key, const ValuePool& values,
                                              PlanStore& store) {
  for (auto& [index, type] : open_columns_) {
    const Column& column = declared_.columns[index];
    Annotation annotation = values.annotation_of(row[index]);
    // A decimal that is declared with no figures has a type of its own here, so those of one value do not count.
    if (column.type.kind == Kind::decimal) annotation.type = {};
    const Result<DeclaredType> effective = avro::effective_type(column.type, annotation);
    if (!effective.ok()) return effective.error().within("column " + quoted(column.name));
    type = *effective;
    if (type.kind != Kind::undeclared) continue;
    if (!needs_only_key || std::ranges::count(declared_.key, index) > 0) return no_type(column.name);
    type = {Kind::varchar};
  }
  for (const TablePlan* plan : plans_) {
    const auto agrees = [&](const OpenColumn& open) { return plan->table.columns[open.index].type == open.type; };
    if (std::ranges::all_of(open_columns_, agrees)) return plan;
  }
  TableSchema table = declared_;
  table.qualified_name = {schema_name_, declared_.qualified_name.back()};
  for (const auto& [index, type] : open_columns_) table.columns[index].type = type;
  return plans_.emplace_back(PENSTOCK_TRY(store.plan_for(table)));
}

}  // namespace penstock::kcop
