#include "plugin/row_format.hpp"

namespace penstock {

Result<Value> RowMaker::row_of(const Record& record, ValuePool& values) const {
  const bool truncates = record.marker == Marker::truncate;
  if (record.is_marker() && !truncates) return Value::missing();
  const bool deletes = record.operation == Operation::remove;
  const std::string_view operation = truncates ? "truncate" : name_of(record.operation);
  if ((truncates || deletes) && !operation_field_) {
    return record_error("a row cannot say that it is a " + std::string(operation),
                        "set operationField to name a field for the operation, or use the opencdc format");
  }

  Value row = truncates ? values.map({}) : record.image();
  if (deletes && record.key.is(Type::map) && (row.is(Type::null) || has_unknown_column(row))) row = record.key;
  if (row.is(Type::bytes)) {
    return record_error("the record holds raw bytes, not fields",
                        "read it with `format: json` or add a json.decode step, or write it with `format: lines`");
  }
  if (!row.is(Type::map)) return record_error("the record has no fields to write", "use the opencdc format");
  if (!operation_field_) return row;
  if (!operation_field_->get(row).is(Type::missing)) {
    return record_error("the row already has a field " + quoted(operation_field_->name()),
                        "choose another name for operationField");
  }
  return operation_field_->set(row, Value::of_text(operation), values);
}

}  // namespace penstock
