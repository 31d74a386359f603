#pragma once

#include "formats/debezium/type_mapping.hpp"

namespace penstock::debezium {

/// A column as a field of Debezium's rows: its type, and what stands for a value that is null or unknown.
class ColumnMapping {
 public:
  enum class Image : std::uint8_t { before, after };

  /// `constants` must outlive the mapping and its schema.
  static Result<ColumnMapping> make(const Column& column, const Options& options, ValuePool& constants);

  [[nodiscard]] const ConnectSchema& schema() const { return schema_; }

  Result<Value> datum_of(Value value, Image image, ValuePool& values) const {
    if (value.is_null_or_missing() || value.is(Type::unknown)) return stand_in_for(value, image);
    return is_array_ ? array_of(value, values) : item_.datum_of(value, values);
  }

 private:
  Result<Value> stand_in_for(Value value, Image image) const;
  Result<Value> array_of(Value list, ValuePool& values) const;

  ConnectSchema schema_;
  TypeMapping item_;  // Of the column itself, unless it is an array.
  bool is_array_ = false;
  Value for_null_;
  Value for_unlogged_;   // The log's old row may hold nothing but the key.
  Value for_unchanged_;  // Its new row lacks the large values that did not change. Null if the type has no placeholder.
};

}  // namespace penstock::debezium
