#pragma once

#include <string>

#include "formats/debezium/connect_schema.hpp"
#include "formats/debezium/options.hpp"
#include "plugin/message.hpp"

namespace penstock::debezium {

/// Writes the keys, or the values, of one topic in the chosen encoding.
class PartWriter {
 public:
  PartWriter() = default;
  static Result<PartWriter> make(ConnectSchema schema, const Options& options);

  [[nodiscard]] const ConnectSchema& schema() const { return schema_; }

  void append(Buffer& out, Value datum) const;
  /// Null stays null.
  Message::Part part(Value datum, ValuePool& values) const;

 private:
  ConnectSchema schema_;
  const WireSchema* avro_schema_ = nullptr;
  std::string json_head_;  // All that precedes the payload; empty if messages carry no schema.
};

}  // namespace penstock::debezium
