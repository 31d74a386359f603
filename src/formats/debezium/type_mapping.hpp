#pragma once

#include <string_view>

#include "formats/debezium/connect_schema.hpp"
#include "formats/debezium/conversions.hpp"
#include "formats/debezium/options.hpp"

namespace penstock::debezium {

/// What Debezium makes of a type that is no array.
struct TypeMapping {
  DeclaredType type;
  ConnectSchema schema;
  /// What `conversion` takes. A value of another Type is first converted to `type`, if that loses nothing.
  Type takes = Type::text;
  Conversion* conversion = nullptr;  ///< Null where the value is its own datum.
  /// The text of the value that stands in where there must be one and none is known.
  std::string_view zero;
  /// Whether a column's default gets into its schema.
  bool states_default = true;

  /// Requires a value that is neither null nor unknown.
  Result<Value> datum_of(Value value, ValuePool& values) const {
    if (!value.is(takes)) [[unlikely]] {
      value = PENSTOCK_TRY(coerce(value, values));
    }
    return conversion == nullptr ? value : conversion(value, type, values);
  }

 private:
  Result<Value> coerce(Value value, ValuePool& values) const;
};

/// Requires a declared type.
TypeMapping map_type(const DeclaredType& type, const Options& options);

}  // namespace penstock::debezium
