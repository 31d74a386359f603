#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"
#include "core/record.hpp"
#include "expr/zone.hpp"

// IBM's journal control fields, which say who changed a row, when and how.
namespace penstock::kcop {

enum class AuditCode : std::uint8_t {
  enttyp,
  timstamp,
  utc_timestamp,
  code,
  ccid,
  seqno,
  cntrrn,
  library,
  object,
  system,
  user,
  jobuser,
  job,
  jobno,
  journal,
  member,
  program,
  partition,
};

struct AuditField {
  AuditCode code = AuditCode::enttyp;
  std::string name;
};

/// Reads a list such as `ENTTYP->opType, &ccid`.
Result<std::vector<AuditField>> parse_audit_fields(std::string_view list);

/// One change to a row, with its images in the order of the table's columns.
struct Change {
  const Record& record;
  std::string_view entry_type;  ///< `PT`, `UP` and so on.
  std::span<const Value> before;
  std::span<const Value> after;
};

/// Finds the values of audit fields. One per thread.
class AuditReader {
 public:
  explicit AuditReader(const expr::Zone& zone);

  /// Empty where the source has none. The text lives as long as the pool's content and `table`, whose name must have
  /// two parts.
  Result<std::string_view> read(AuditCode code, const Change& change, const TableSchema& table, ValuePool& values);
  /// The id of the source that the record came from, without its pipeline's.
  [[nodiscard]] std::string_view source_name(const Record& record) const;

 private:
  /// Remembers its last reading, which the rows of a transaction share.
  struct Clock {
    expr::Zone zone;
    std::uint64_t generation = 0;
    std::string_view nanos;
    std::string_view text;
  };

  Result<std::string_view> time_of_change(const Record& record, Clock& clock, ValuePool& values) const;
  std::string_view log_position(const Record& record, ValuePool& values) const;

  Clock local_;
  Clock utc_;
  std::vector<Field> supplied_;  // By code.
  Field created_at_{metadata_key::created_at};
  Field read_at_{metadata_key::read_at};
  Field connector_{metadata_key::source_connector};
  Field transaction_{"postgres.txId"};
  Field lsn_{"postgres.lsn"};
};

/// An entry of the record's metadata, or empty.
inline std::string_view metadata_text(const Record& record, const Field& entry) {
  const Value value = record.metadata.is(Type::map) ? entry.get(record.metadata) : Value();
  return value.is(Type::text) ? value.chars() : "";
}

}  // namespace penstock::kcop
