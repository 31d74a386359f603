#include "engine/shown_value.hpp"

#include <string>
#include <vector>

#include "core/field_attributes.hpp"
#include "core/secrets.hpp"
#include "engine/preview_fields.hpp"

namespace penstock {

Result<Value> without_secrets(Value value, ValuePool& values) {
  for (const FieldAttribute& attribute : field_attributes(value, values)) {
    const std::string safe = hide_registered_secrets(attribute.value);
    if (safe != attribute.value) value = PENSTOCK_TRY(with_attribute(value, {attribute.name, safe}, values));
  }
  if (is_container(value)) {
    std::vector<Value> items;
    for (const Value item : value.items()) items.push_back(PENSTOCK_TRY(without_secrets(item, values)));
    return (value.is(Type::map) ? values.map(value.shape(), items) : values.list(items)).annotated(value.annotation());
  }
  const std::string text = plain_text(value, values);
  const std::string safe = hide_registered_secrets(text);
  if (safe == text) return value;
  const Value hidden = value.is(Type::bytes) ? values.copy_bytes(safe) : values.copy_text(safe);
  return value.is_text_or_bytes() ? hidden.annotated(value.annotation()) : hidden;
}

}  // namespace penstock
