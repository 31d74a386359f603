#pragma once

#include <map>
#include <string>

#include "formats/avro/derivation.hpp"

namespace penstock::avro {

/// Gives the schema that a record's table declares, and where there is none, one inferred from the values as Conduit
/// infers it. One per thread; a copy starts empty.
class SchemaFinder {
 public:
  SchemaFinder() = default;
  SchemaFinder(const SchemaFinder& /*other*/) {}
  SchemaFinder& operator=(const SchemaFinder&) = delete;

  /// `data` is any part of the record.
  Result<SchemaRef> schema_for(const Record& record, Value data, ValuePool& values);

 private:
  Result<SchemaRef> inferred_from(Value data);

  SchemaDeriver deriver_;
  std::map<std::string, SchemaRef> inferred_;  // By their text.
  std::map<std::string, SchemaRef, std::less<>> by_outline_;
  Buffer outline_;
};

}  // namespace penstock::avro
