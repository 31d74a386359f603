#pragma once

#include "core/field.hpp"
#include "core/record.hpp"
#include "formats/avro/framed.hpp"

namespace penstock::avro {

/// Reads a message's value, and its key if that is framed too.
class MessageDecoder {
 public:
  explicit MessageDecoder(SchemaRef wanted) : values_(std::move(wanted)) {}

  static SchemaPtr output_schema(const SchemaPtr& input) { return input; }
  Status process(Record& record, ValuePool& values);

 private:
  FramedReader keys_;
  FramedReader values_;
  Field header_field_{schema_header};
};

}  // namespace penstock::avro
