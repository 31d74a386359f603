#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/avro/schema.hpp"

namespace penstock::avro {

/// Writes values in Avro's binary encoding, and refuses whatever the schema cannot hold exactly. One per thread.
class DatumWriter {
 public:
  explicit DatumWriter(SchemaRef schema) : schema_(std::move(schema)), plans_(schema_->nodes().size()) {}

  [[nodiscard]] const Schema& schema() const { return *schema_; }

  /// Errors are of kind `record` and quote no value. After one, a part of the datum is left in `out`.
  Status write(Value value, ValuePool& values, Buffer& out);

 private:
  /// Where a record's members stand in the maps of one shape.
  struct Plan {
    std::uint64_t shape_id = 0;
    const std::size_t* sources = nullptr;  // In the pool of that shape.
    std::size_t stray = Shape::absent;     // A field that no member takes.
  };

  Plan plan_for(const Node& record, const Shape& shape);
  Plan make_plan(const Node& record, const Shape& shape);
  bool has_fields_of(const Node& record, const Shape& shape);

  bool write_value(const Node& type, Value value, Buffer& out);
  bool write_nested(const Node& type, Value value, Buffer& out);
  bool write_record(const Node& type, Value value, Buffer& out);
  bool write_absent(const Member& member, Buffer& out);
  bool write_items(const Node& type, Value value, Buffer& out);
  bool write_union(const Node& type, Value value, Buffer& out);
  bool write_chosen_branch(const Node& type, Value value, Buffer& out);

  bool fail(Error error);
  bool fail_within(std::string_view step);

  SchemaRef schema_;
  std::vector<Plan> plans_;  // By node.
  ValuePool* values_ = nullptr;
  Error error_;
  std::string error_path_;
};

}  // namespace penstock::avro
