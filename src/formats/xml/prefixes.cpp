#include "formats/xml/prefixes.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock::xml {

Result<std::string_view> Prefixes::prefix_for(const Name& name, ValuePool& values) {
  if (const auto known = std::ranges::find(bindings_, name.uri, &Binding::uri); known != bindings_.end()) {
    return known->prefix;
  }
  if (bindings_.size() == max_namespaces) {
    return record_error("one record uses more than " + describe_count(max_namespaces, "namespace"),
                        "set xml.delimiterElement to a smaller element");
  }
  Arena& arena = values.arena();
  std::string_view prefix = arena.copy(name.prefix);
  const auto is_taken = [&] { return std::ranges::find(bindings_, prefix, &Binding::prefix) != bindings_.end(); };
  const auto looks_generated = [](Binding binding) {
    return consume_prefix(binding.prefix, generated_prefix) && !binding.prefix.empty() && is_digit(binding.prefix[0]);
  };
  if (prefix.empty() || is_taken()) {
    auto number = static_cast<std::uint64_t>(std::ranges::count_if(bindings_, looks_generated));
    do {
      prefix = concatenate({generated_prefix, values.digits(++number)}, arena);
    } while (is_taken());
  }
  bindings_.push_back({prefix, arena.copy(name.uri)});
  return prefix;
}

std::string_view concatenate(std::initializer_list<std::string_view> parts, Arena& arena) {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  char* const start = arena.allocate<char>(size);
  char* end = start;
  for (const std::string_view part : parts) end = std::ranges::copy(part, end).out;
  return {start, size};
}

}  // namespace penstock::xml
