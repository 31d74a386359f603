#include "formats/kcop/audit.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "core/number.hpp"
#include "core/text.hpp"
#include "formats/kcop/properties.hpp"
#include "formats/kcop/record_schema.hpp"
#include "formats/kcop/time_formats.hpp"

namespace penstock::kcop {
namespace {

/// In the order of AuditCode.
const std::vector<std::string> code_names{"ENTTYP", "TIMSTAMP", "UTC_TIMESTAMP", "CODE",   "CCID",    "SEQNO",
                                          "CNTRRN", "LIBRARY",  "OBJECT",        "SYSTEM", "USER",    "JOBUSER",
                                          "JOB",    "JOBNO",    "JOURNAL",       "MEMBER", "PROGRAM", "PARTITION"};

Result<AuditField> parse_audit_field(std::string_view text) {
  constexpr std::string_view arrow = "->";
  const std::size_t renaming = text.find(arrow);
  std::string_view code = trim(text.substr(0, renaming));
  consume_prefix(code, "&");
  const auto known = std::ranges::find(code_names, to_lower(trim(code)), to_lower);
  if (known == code_names.end()) return config_error("unknown audit field " + quoted(code), suggest(code, code_names));
  AuditField field{static_cast<AuditCode>(known - code_names.begin()), "A_" + *known};
  if (renaming != std::string_view::npos) field.name = trim(text.substr(renaming + arrow.size()));
  PENSTOCK_TRY(check_name(field.name));
  return field;
}

}  // namespace

Result<std::vector<AuditField>> parse_audit_fields(std::string_view list) {
  std::vector<AuditField> fields;
  for (const std::string& item : split_list(list)) {
    AuditField field = PENSTOCK_TRY(parse_audit_field(item));
    if (std::ranges::count(fields, field.name, &AuditField::name) > 0) {
      return config_error(quoted(field.name) + " appears twice", "remove one, or name it with CODE->name");
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

AuditReader::AuditReader(const expr::Zone& zone) : local_{zone} {
  for (const std::string& name : code_names) supplied_.emplace_back("kcop." + to_lower(name));
}

Result<std::string_view> AuditReader::read(AuditCode code, const Change& change, const TableSchema& table,
                                           ValuePool& values) {
  const Record& record = change.record;
  const bool is_refresh = record.operation == Operation::snapshot;
  switch (code) {
    case AuditCode::enttyp: return change.entry_type;
    case AuditCode::timstamp: return time_of_change(record, local_, values);
    case AuditCode::utc_timestamp: return time_of_change(record, utc_, values);
    case AuditCode::code: return std::string_view(is_refresh ? "U" : "R");
    default: break;
  }
  const std::string_view supplied = metadata_text(record, supplied_[static_cast<std::size_t>(code)]);
  if (!supplied.empty()) return supplied;
  switch (code) {
    case AuditCode::ccid: return is_refresh ? "0" : metadata_text(record, transaction_);
    case AuditCode::seqno: return is_refresh ? "0" : log_position(record, values);
    case AuditCode::cntrrn: return std::string_view("0");
    case AuditCode::library: return std::string_view(table.qualified_name.front());
    case AuditCode::object: return std::string_view(table.qualified_name.back());
    case AuditCode::system: return source_name(record);
    default: return supplied;
  }
}

std::string_view AuditReader::source_name(const Record& record) const {
  const std::string_view full_id = metadata_text(record, connector_);
  return full_id.substr(full_id.rfind(':') + 1);
}

Result<std::string_view> AuditReader::time_of_change(const Record& record, Clock& clock, ValuePool& values) const {
  std::string_view given = metadata_text(record, created_at_);
  if (given.empty()) given = metadata_text(record, read_at_);
  if (given.empty()) return given;
  if (clock.generation == values.generation() && clock.nanos == given) return clock.text;

  const std::optional<std::int64_t> count = parse_number<std::int64_t>(given);
  if (!count) return record_error("the time of the change is not a number", "give opencdc.createdAt in nanoseconds");
  const std::chrono::nanoseconds nanos(*count);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(nanos);
  const Timestamp utc{seconds.count(), (nanos - seconds).count() * picos_per_nano};
  Buffer& text = values.scratch();
  append_timestamp(text, local_time({utc, clock.zone.at(utc).offset_seconds}), ' ');
  clock.generation = values.generation();
  clock.nanos = given;
  return clock.text = values.arena().copy(text.view());
}

std::string_view AuditReader::log_position(const Record& record, ValuePool& values) const {
  const std::string_view lsn = metadata_text(record, lsn_);
  const std::size_t slash = lsn.find('/');
  if (slash == std::string_view::npos) return {};
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  std::from_chars(lsn.begin(), lsn.end(), high, 16);
  std::from_chars(lsn.begin() + slash + 1, lsn.end(), low, 16);
  return values.digits(high << 32 | low);
}

}  // namespace penstock::kcop
