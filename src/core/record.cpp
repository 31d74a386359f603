#include "core/record.hpp"

#include <array>

#include "core/value_pool.hpp"

namespace penstock {
namespace {
constexpr std::array<std::string_view, 4> operation_names{"create", "update", "delete", "snapshot"};
}

std::string_view name_of(Operation operation) { return operation_names[static_cast<std::size_t>(operation) - 1]; }

std::optional<Operation> parse_operation(std::string_view text) {
  for (std::size_t index = 0; index < operation_names.size(); ++index) {
    if (bytes::equal(text, operation_names[index])) return static_cast<Operation>(index + 1);
  }
  constexpr std::string_view wrapper = "Operation(";
  if (text.starts_with(wrapper) && text.ends_with(')')) text = {text.begin() + wrapper.size(), text.end() - 1};
  if (text.size() == 1 && text[0] >= '1' && text[0] <= '4') return static_cast<Operation>(text[0] - '0');
  return std::nullopt;
}

Value record_as_map(const Record& record, ValuePool& values) {
  return values.map({{"position", record.position},
                     {"operation", Value::of_text(name_of(record.operation))},
                     {"metadata", record.metadata},
                     {"key", record.key},
                     {"payload", values.map({{"before", record.before}, {"after", record.after}})}});
}

}  // namespace penstock
