#pragma once

#include <array>
#include <string>

#include "core/field.hpp"
#include "core/record.hpp"
#include "formats/debezium/connect_schema.hpp"
#include "formats/debezium/options.hpp"

namespace penstock::debezium {

/// The schema of a topic's values, around that of its rows.
ConnectSchema envelope_schema(const std::string& topic, const ConnectSchema& row);

/// Builds the data for `envelope_schema`. For one thread.
class Envelope {
 public:
  using Fields = std::array<Value, 8>;

  /// Takes the `source` block and the time for the calls below. Requires a record with a table.
  void start(const Record& record, const Options& options, ValuePool& values);
  /// The result holds until the next `start`.
  [[nodiscard]] Fields around(std::string_view operation, Value before, Value after) const;

 private:
  Field database_{"postgres.database"};
  Field transaction_{"postgres.txId"};
  Field lsn_{"postgres.lsn"};
  Field commit_lsn_{"postgres.commitLsn"};
  Field created_at_{metadata_key::created_at};

  std::array<Value, 16> source_;
  std::int64_t now_ = 0;
};

/// The text of a record's metadata, or nothing.
inline std::string_view metadata_text(const Record& record, const Field& name) {
  const Value text = record.metadata.is(Type::map) ? name.get(record.metadata) : Value();
  return text.is(Type::text) ? text.chars() : std::string_view();
}

}  // namespace penstock::debezium
