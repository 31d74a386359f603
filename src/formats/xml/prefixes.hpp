#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "core/value_pool.hpp"
#include "formats/xml/vocabulary.hpp"

namespace penstock::xml {

/// Gives each namespace one prefix of its own: the first that it is met with, or else `ns1`, `ns2` and so on.
class Prefixes {
 public:
  /// Requires a name in a namespace. The prefix lives in `values`.
  Result<std::string_view> prefix_for(const Name& name, ValuePool& values);
  [[nodiscard]] std::span<const Binding> bindings() const { return bindings_; }
  void keep_first(std::size_t count) { bindings_.resize(count); }

 private:
  std::vector<Binding> bindings_;
};

std::string_view concatenate(std::initializer_list<std::string_view> parts, Arena& arena);

}  // namespace penstock::xml
