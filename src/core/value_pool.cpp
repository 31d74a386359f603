#include "core/value_pool.hpp"

#include <atomic>

#include "core/number.hpp"

namespace penstock {

std::string_view ValuePool::digits(std::uint64_t number) {
  char* first = arena_.allocate<char>(max_integer_chars);
  return {first, write_integer(first, number)};
}

Value ValuePool::map(std::initializer_list<std::pair<std::string_view, Value>> fields) {
  const std::span names(arena_.allocate<std::string_view>(fields.size()), fields.size());
  std::ranges::transform(fields, names.begin(), [](const auto& field) { return field.first; });
  const NewMap made = new_map(**shape(names));
  std::ranges::transform(fields, made.slots.begin(), [](const auto& field) { return field.second; });
  return made.map;
}

const TableSchema* ValuePool::pin(SchemaPtr schema) {
  // Holding one twice costs less than searching among a thousand tables for each record.
  constexpr std::size_t most_searched = 32;
  const std::span<const SchemaPtr> latest = std::span(schemas_).last(std::min(schemas_.size(), most_searched));
  const TableSchema* address = schema.get();
  if (schema && std::ranges::find(latest, schema) == latest.end()) schemas_.push_back(std::move(schema));
  return address;
}

std::uint64_t ValuePool::next_generation() {
  static std::atomic<std::uint64_t> next{1};
  return next.fetch_add(1, std::memory_order_relaxed);
}

void ValuePool::reset() {
  generation_ = next_generation();
  input_.clear_and_trim();
  scratch_.clear_and_trim();
  arena_.reset();
  shapes_.clear();
  annotations_.clear();
  schemas_.clear();
}

}  // namespace penstock
