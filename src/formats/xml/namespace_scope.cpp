#include "formats/xml/namespace_scope.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/xml/parser.hpp"
#include "formats/xml/prefixes.hpp"

namespace penstock::xml {

Status check_declaration(const Binding& binding) {
  const auto& [prefix, uri] = binding;
  const bool is_reserved = prefix == "xmlns" || uri == xmlns_uri || (prefix == "xml") != (uri == xml_uri);
  if (!is_reserved && (prefix.empty() || (!uri.empty() && is_local_name(prefix)))) return {};
  return record_error("XML does not allow the prefix " + quoted(prefix) + " for the namespace " + quoted(uri));
}

void NamespaceScope::begin_record(std::span<const Binding> declared, Value metadata, Arena& arena) {
  bindings_.assign(1, {"xml", xml_uri});
  bindings_.insert(bindings_.end(), declared.begin(), declared.end());
  metadata_ = metadata;
  arena_ = &arena;
}

Status NamespaceScope::declare(const Binding& binding) {
  PENSTOCK_TRY(check_declaration(binding));
  const std::span<const Binding> own = own_declarations();
  if (const auto twin = std::ranges::find(own, binding.prefix, &Binding::prefix); twin != own.end()) {
    if (twin->uri == binding.uri) return {};
    return record_error("one element declares the prefix " + quoted(binding.prefix) + " twice");
  }
  if (bindings_.size() > 4 * max_namespaces) {
    return record_error("more than " + describe_count(4 * max_namespaces, "namespace declaration") + " hold at once");
  }
  bindings_.push_back(binding);
  return {};
}

const Binding* NamespaceScope::find(std::string_view prefix) const {
  const auto found =
      std::find_if(bindings_.rbegin(), bindings_.rend(), [&](auto& one) { return one.prefix == prefix; });
  return found == bindings_.rend() ? nullptr : &*found;
}

/// The reader's word comes first, since the prefixes in its field names need not be those of the declarations.
std::string_view NamespaceScope::uri_for(std::string_view prefix) const {
  for (std::size_t index = 0; metadata_.is(Type::map) && index < metadata_.items().size(); ++index) {
    std::string_view key = metadata_.shape().names[index];
    const bool is_namespace =
        consume_prefix(key, namespace_key_prefix) || consume_prefix(key, attribute_key::declaration_prefix);
    if (is_namespace && key == prefix && metadata_.items()[index].is(Type::text))
      return metadata_.items()[index].chars();
  }
  const Binding* binding = find(prefix);
  if (binding == nullptr && consume_prefix(prefix, generated_prefix) && !prefix.empty() &&
      std::ranges::all_of(prefix, is_digit)) {
    binding = find("");
  }
  return binding == nullptr ? "" : binding->uri;
}

Result<Name> NamespaceScope::resolve(Name name, bool is_attribute) {
  if (name.uri.empty()) name.uri = uri_for(name.prefix);
  if (name.uri.empty()) {
    return record_error("the prefix " + quoted(name.prefix) + " has no namespace",
                        "set xml.namespaces." + printable(name.prefix) + " to its URI, or rename the field");
  }
  const auto means_it = [&](std::string_view prefix) {
    const Binding* binding = find(prefix);
    return binding != nullptr && binding->uri == name.uri;
  };
  if (means_it(name.prefix)) return name;
  if (!is_attribute && means_it("")) return Name{"", name.local, name.uri};
  for (const Binding& binding : bindings_) {
    if (binding.uri == name.uri && !binding.prefix.empty() && means_it(binding.prefix)) {
      return Name{binding.prefix, name.local, name.uri};
    }
  }
  while (find(name.prefix) != nullptr) name.prefix = concatenate({name.prefix, "_"}, *arena_);
  PENSTOCK_TRY(declare({name.prefix, name.uri}));
  return name;
}

}  // namespace penstock::xml
