#pragma once

#include <string>
#include <string_view>

// For connections that a Connection set up: in UTF-8, and with standard strings.
namespace penstock::postgres {

/// The server cuts a longer name short.
inline constexpr std::size_t max_name_bytes = 63;

std::string identifier(std::string_view name);
/// An empty schema leaves the name to the search path.
std::string identifier(std::string_view schema, std::string_view name);
std::string literal(std::string_view text);

/// An item of an array's text form.
std::string array_item(std::string_view text);

/// The text of an array, as a parameter.
template <class Range, class ToText>
std::string array_of(const Range& items, ToText to_text) {
  std::string array;
  for (const auto& item : items) array += (array.empty() ? "" : ",") + array_item(to_text(item));
  return "{" + array + "}";
}

template <class Range, class ToText>
std::string list_of(const Range& items, ToText to_text, std::string_view separator = ", ") {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : separator).append(to_text(item));
  return list;
}

}  // namespace penstock::postgres
