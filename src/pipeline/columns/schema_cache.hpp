#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "pipeline/columns/row_plan.hpp"

namespace penstock::columns {

/// The schemas that one declaration gave. Deriving one costs far more than typing a row, and later steps and encoders
/// cache their plans by its address, so it is kept from batch to batch.
class SchemaCache {
 public:
  /// As `derive_schema`. `values` must have `table` pinned.
  SchemaPtr schema_for(const Declaration& declaration, const RowPlan& plan, const Shape& shape,
                       const TableSchema* table, std::string_view collection, const ValuePool& values);

 private:
  struct Entry {
    SchemaPtr table;  // Keeps the address in the key from being reused.
    SchemaPtr result;
  };

  /// Rows of different shapes often have equal schemas.
  SchemaPtr shared(TableSchema schema);

  std::unordered_map<std::string, Entry> entries_;
  std::size_t column_count_ = 0;
  std::deque<SchemaPtr> recent_;
  std::string key_;
};

}  // namespace penstock::columns
