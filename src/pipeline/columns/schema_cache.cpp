#include "pipeline/columns/schema_cache.hpp"

#include <algorithm>
#include <ranges>

namespace penstock::columns {
namespace {

constexpr std::size_t max_columns = 32'768;
constexpr std::size_t max_recent = 64;

void append_bits(std::string& key, auto value) { key.append(reinterpret_cast<const char*>(&value), sizeof value); }

void append_text(std::string& key, std::string_view text) {
  append_bits(key, static_cast<std::uint32_t>(text.size()));
  key.append(text);
}

}  // namespace

SchemaPtr SchemaCache::schema_for(const Declaration& declaration, const RowPlan& plan, const Shape& shape,
                                  const TableSchema* table, std::string_view collection, const ValuePool& values) {
  // With nothing known of the fields, which ones a row lacks makes no difference.
  const Shape& deciding = table == nullptr && !declaration.has_text_header ? *plan.output : shape;
  key_.clear();
  append_bits(key_, reinterpret_cast<std::uintptr_t>(table));
  append_text(key_, collection);
  for (const std::string_view name : deciding.names) append_text(key_, name);
  if (const auto known = entries_.find(key_); known != entries_.end()) return known->second.result;

  if (column_count_ > max_columns) {
    entries_.clear();
    column_count_ = 0;
  }
  column_count_ += 1 + plan.working->names.size();
  const auto latest_first = values.pinned_schemas() | std::views::reverse;
  const Entry entry{table == nullptr ? nullptr : *std::ranges::find(latest_first, table, &SchemaPtr::get),
                    shared(derive_schema(declaration, plan, shape, table, collection))};
  entries_.emplace(key_, entry);
  return entry.result;
}

SchemaPtr SchemaCache::shared(TableSchema schema) {
  const auto known = std::ranges::find_if(recent_, [&](const SchemaPtr& each) { return *each == schema; });
  if (known != recent_.end()) return *known;
  if (recent_.size() == max_recent) recent_.pop_front();
  return recent_.emplace_back(std::make_shared<const TableSchema>(std::move(schema)));
}

}  // namespace penstock::columns
