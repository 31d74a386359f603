#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/xml/delimiter.hpp"
#include "plugin/spec.hpp"

namespace penstock::xml {

struct ReadOptions {
  std::string delimiter;
  std::vector<Named<std::string>> namespaces;
  bool include_xpaths = false;
  bool output_field_attributes = false;
  bool preserve_root = true;
  std::vector<PathStep> path;  ///< The delimiter, parsed.
};

/// Declares the options of a T that derives from ReadOptions. Each may also be spelled with `xml.` in front.
template <class T>
void declare_read_options(Spec<T>& spec, const std::string& prefix_in_messages) {
  const auto declare = [&]<class V>(const std::string& name, V ReadOptions::* member, std::string description) {
    spec.setting(name, static_cast<V T::*>(member), std::move(description)).alias("xml." + name);
  };
  declare(
      "delimiterElement", &ReadOptions::delimiter,
      "The elements that are records: a name among the root's children, or a path such as `/shop/order[@paid='yes']`. "
      "Without it a whole document is one record.");
  declare("namespaces.*", &ReadOptions::namespaces, "The URI for this prefix in `delimiterElement`.");
  declare("includeFieldXPaths", &ReadOptions::include_xpaths,
          "Gives each text and `attr|` field the field attribute `xpath`.");
  declare("outputFieldAttributes", &ReadOptions::output_field_attributes,
          "XML attributes and namespace declarations become field attributes, not fields.");
  declare("preserveRootElement", &ReadOptions::preserve_root, "Wraps the content in one field, named as the element.");
  spec.check([prefix_in_messages](T& options, GivenSettings& given) {
    Result<std::vector<PathStep>> path = parse_delimiter(options.delimiter, options.namespaces);
    if (!path.ok()) return given.refuse(prefix_in_messages + "delimiterElement", path.error());
    options.path = std::move(*path);
  });
}

}  // namespace penstock::xml
