#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/value_pool.hpp"
#include "formats/xml/namespace_scope.hpp"

namespace penstock::xml {

/// Writes values as elements: both what an ElementReader gives, and plain rows. Keep one per thread.
class ElementWriter {
 public:
  struct Input {
    Value row;       ///< A map.
    Value metadata;  ///< Where the namespaces of prefixes are looked up.
    /// Wraps the row. If empty, a row whose only field is a map is that element, and any other is a `record`.
    std::string_view element;
    /// Written as the last child, unless the value is missing.
    std::string_view extra_name;
    Value extra = Value::missing();
    std::span<const Binding> declared;  ///< On the root of the document.
  };

  ElementWriter() = default;
  ElementWriter(const ElementWriter& /*other*/) {}
  ElementWriter& operator=(const ElementWriter&) = delete;

  /// On failure a part of the element is left in `out`.
  Status write(const Input& input, ValuePool& values, Buffer& out);

 private:
  enum class Role : std::uint8_t { child, value, text, attribute, declaration };
  /// What a field's name means. A declaration's prefix is the local name.
  struct Key {
    Role role = Role::child;
    Name name;
  };
  struct Plan {
    std::uint64_t shape_id = 0;
    std::span<const Key> keys;
    bool has_only_children = true;
  };
  struct PendingAttribute {
    Name name;
    Value value;
  };

  Plan plan_for(const Shape& shape);
  Key key_for(std::string_view field);
  Key attribute_key_for(std::string_view name);
  Name legal_name(std::string_view text);

  Status write_field(const Name& name, Value value);
  Status write_element(Name name, Value value, const Input* top = nullptr);
  Status write_content(Value map, const Plan& plan, bool value_is_text);
  /// Gives the name as it was written, and leaves the tag open.
  Result<Name> write_start_tag(Name name, Value value, const Plan& plan);
  Status gather(const Key& key, Value value);
  Status write_attributes();
  Status write_scalar(Value value);
  void write_tag(std::string_view opener, const Name& name);

  ValuePool* values_ = nullptr;
  Buffer* out_ = nullptr;
  NamespaceScope scope_;
  std::vector<PendingAttribute> attributes_;
  std::vector<Name> sorted_names_;
  bool has_markup_ = false;  // The last start tag was given attributes or declarations.
  std::string failed_path_;

  std::array<Plan, 256> plans_;
  Arena plan_memory_;
};

}  // namespace penstock::xml
