#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/value_pool.hpp"
#include "pipeline/columns/attribute.hpp"

namespace penstock::columns {

/// What a source declares about its rows.
struct Declaration {
  std::string source_id;
  std::vector<Attribute> attributes;
  /// Rows have the columns of a header, and each holds text.
  bool has_text_header = false;
};

/// Where the attributes stand in rows of one shape. Valid for one batch.
struct RowPlan {
  /// The fields that were read, under their declared names, and then the columns that are added.
  const Shape* working = nullptr;
  /// For each attribute, its place in `working`; `Shape::absent` if it has none.
  std::vector<std::size_t> places;
  const Shape* output = nullptr;
  /// For each column of `output`, its place in `working`.
  std::vector<std::size_t> picks;
};

/// `table` is the schema that the row came with, if any. Fails if a name fits several fields, or none where the
/// columns are fixed.
Result<RowPlan> plan_row(const Declaration& declaration, const Shape& shape, const TableSchema* table,
                         ValuePool& values);
/// A key gains and loses no columns.
Result<RowPlan> plan_key(const Declaration& declaration, const Shape& shape, ValuePool& values);

/// The schema of the plan's output. `collection` may be empty.
TableSchema derive_schema(const Declaration& declaration, const RowPlan& plan, const Shape& shape,
                          const TableSchema* table, std::string_view collection);

}  // namespace penstock::columns
