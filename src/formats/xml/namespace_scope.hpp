#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "core/value_pool.hpp"
#include "formats/xml/vocabulary.hpp"

namespace penstock::xml {

/// The namespace declarations that hold where an element is being written. It keeps views of what it is given.
class NamespaceScope {
 public:
  void begin_record(std::span<const Binding> declared, Value metadata, Arena& arena);
  /// Starts an element, and gives what `leave` needs at its end.
  std::size_t enter() { return first_own_ = bindings_.size(); }
  void leave(std::size_t mark) { bindings_.resize(mark); }

  /// On the element that was entered last.
  Status declare(const Binding& binding);
  [[nodiscard]] std::span<const Binding> own_declarations() const { return std::span(bindings_).subspan(first_own_); }
  /// Finds the namespace of a name that has a prefix or a URI, and a prefix that means it here. Declares one if need
  /// be.
  Result<Name> resolve(Name name, bool is_attribute);

 private:
  [[nodiscard]] const Binding* find(std::string_view prefix) const;
  [[nodiscard]] std::string_view uri_for(std::string_view prefix) const;

  std::vector<Binding> bindings_;
  std::size_t first_own_ = 0;
  Value metadata_;
  Arena* arena_ = nullptr;
};

/// Whether XML allows the declaration.
Status check_declaration(const Binding& binding);

}  // namespace penstock::xml
