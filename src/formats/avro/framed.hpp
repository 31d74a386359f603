#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include <string_view>

#include "formats/avro/datum_reader.hpp"
#include "registry/registry.hpp"

// Avro data behind Confluent's frame, whose schema is in the registry.
namespace penstock::avro {

/// With its references defined in it.
Result<SchemaRef> schema_of(const registry::Entry& entry);

bool is_framed(std::string_view bytes);

/// One per thread. A copy starts empty.
class FramedReader {
 public:
  struct Datum {
    Value value;
    const Schema* schema;
    const SchemaPtr* table;
  };

  /// `wanted` is the reader's schema, or null to read data as they were written.
  FramedReader() = default;
  explicit FramedReader(SchemaRef wanted) : wanted_(std::move(wanted)) {}
  FramedReader(const FramedReader& other) : wanted_(other.wanted_) {}
  FramedReader& operator=(const FramedReader&) = delete;

  /// `bytes` must live as long as the pool's content. A registry that is away gives a transient error.
  Result<Datum> read(std::string_view bytes, ValuePool& values);

 private:
  struct Known {
    std::shared_ptr<const Resolution> resolution;
    DatumReader reader;
    SchemaPtr table;
  };

  Result<Known*> look_up(std::int32_t id);

  SchemaRef wanted_;
  std::map<std::int32_t, Known> known_;
};

}  // namespace penstock::avro
