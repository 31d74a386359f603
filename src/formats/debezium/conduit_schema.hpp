#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/column_places.hpp"
#include "core/json_writer.hpp"
#include "core/value_pool.hpp"

namespace penstock::debezium {

/// Infers Connect schemas from values as Conduit does, but with sorted fields. One per thread.
class SchemaInferrer {
 public:
  struct Described {
    Value value;  ///< With the numbers that no Connect type can hold turned into text.
    /// JSON that lacks its closing brace, so that `field` can be added. It holds until the next call.
    std::string_view open_schema;
  };

  /// `table`, if any, declares the types of the value's fields.
  Described describe(Value value, const TableSchema* table, ValuePool& values);

 private:
  /// The numeric ones are in the order in which a list widens.
  enum class Kind : std::uint8_t { float32, float64, int64, string, boolean, null, bytes, array, structure };
  /// The types of a value in preorder, which are far cheaper to find and compare than the text is to build.
  struct Step {
    Kind kind = Kind::null;
    std::uint64_t shape_id = 0;
    const Shape* shape = nullptr;
    std::size_t size = 1;  // In steps, with those of its parts.
    bool operator==(const Step&) const = default;
  };
  struct Known {
    std::vector<Step> outline;
    std::string text;
  };

  Value visit(Value value, bool is_declared, const TableSchema* table, ValuePool& values);
  Value visit_map(Value map, const TableSchema* table, ValuePool& values);
  Value visit_list(Value list, ValuePool& values);
  Kind kind_of(Value scalar, bool is_declared, ValuePool& values);
  /// Fills `is_declared_`.
  void find_declared(const Shape& shape, const TableSchema& table);
  void render(std::size_t step, Buffer& out) const;
  void render_fields(std::size_t step, Buffer& out) const;

  std::vector<Step> outline_;
  std::array<Known, 16> known_;
  const TableSchema* table_ = nullptr;
  ColumnPlaces places_;
  std::vector<bool> is_declared_;  // By the table, for each field of the row in work.
  JsonWriter json_;
};

}  // namespace penstock::debezium
