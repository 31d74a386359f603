#pragma once

#include <cstddef>
#include <string_view>

// The names under which the parts of an XML element appear in a record.
namespace penstock::xml {

namespace field_name {
inline constexpr std::string_view text = "value";
/// For the text of an element that also has a child called `value`.
inline constexpr std::string_view displaced_text = "text|value";
inline constexpr std::string_view attribute_prefix = "attr|";
inline constexpr std::string_view declaration_prefix = "ns|xmlns:";
}  // namespace field_name

namespace attribute_key {
inline constexpr std::string_view attribute_prefix = "xmlAttr:";
inline constexpr std::string_view declaration_prefix = "xmlns:";
inline constexpr std::string_view xpath = "xpath";
}  // namespace attribute_key

/// Metadata: the namespace of a preserved record element, and that of each prefix in the field names.
inline constexpr std::string_view element_namespace_key = "xml.namespace";
inline constexpr std::string_view namespace_key_prefix = "xml.namespace.";

/// With a number, the prefix for a namespace that has none of its own.
inline constexpr std::string_view generated_prefix = "ns";

inline constexpr std::string_view xml_uri = "http://www.w3.org/XML/1998/namespace";
inline constexpr std::string_view xmlns_uri = "http://www.w3.org/2000/xmlns/";
inline constexpr std::string_view xsi_uri = "http://www.w3.org/2001/XMLSchema-instance";

/// Each name costs time in proportion to these.
inline constexpr std::size_t max_namespaces = 256;
inline constexpr std::size_t max_namespace_bytes = 2048;

/// The prefix is empty for a default namespace.
struct Binding {
  std::string_view prefix;
  std::string_view uri;
};

struct Name {
  std::string_view prefix;
  std::string_view local;
  std::string_view uri;

  /// Splits `prefix:local`.
  static Name of_written(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) return {.local = text};
    return {.prefix = text.substr(0, colon), .local = text.substr(colon + 1)};
  }
};

}  // namespace penstock::xml
