#pragma once

#include "connectors/postgres/types.hpp"
#include "core/json_writer.hpp"
#include "core/value_pool.hpp"

namespace penstock::postgres {

/// Whether a column of a type other than text takes the value as it is. The server itself refuses one that is too
/// large.
bool fits(Value value, const DeclaredType& type);

/// Spells values for the server to read. What a column would round or cut without a word is a record error.
class ValueWriter {
 public:
  /// Requires a value that is not null. `owner` is the pool that holds it.
  Status write(Value value, const ColumnType& type, const ValuePool& owner, Buffer& out) {
    return type.is_array() ? write_array(value, type, owner, out) : write_scalar(value, type.declared, out);
  }

 private:
  Status write_scalar(Value value, const DeclaredType& type, Buffer& out);
  Status write_converted(Value value, const DeclaredType& type, Buffer& out);
  Status write_as_text(Value value, const DeclaredType& type, Buffer& out);
  Status write_array(Value list, const ColumnType& type, const ValuePool& owner, Buffer& out);
  Status write_items(Value list, const ColumnType& type, Buffer& out);

  JsonWriter json_;
  ValuePool conversions_;
  Buffer item_;
};

}  // namespace penstock::postgres
