#include "formats/avro/message_decoder.hpp"

#include "formats/avro/columns.hpp"

namespace penstock::avro {

Status MessageDecoder::process(Record& record, ValuePool& values) {
  if (record.key.is(Type::bytes) && is_framed(record.key.chars())) {
    // A key of another kind, such as a big-endian number, can start with a zero too. It stays as it is.
    const Result<FramedReader::Datum> key = keys_.read(record.key.chars(), values);
    if (!key.ok() && key.error().kind != Error::Kind::record) return key.error();
    if (key.ok() && key->value.is(Type::map)) record.key = key->value;
  }
  if (record.after.is(Type::null)) return {};
  const FramedReader::Datum datum = PENSTOCK_TRY(values_.read(record.after.chars(), values));
  record.after = datum.schema->root().kind == Kind::record ? datum.value : values.map({{lone_column, datum.value}});
  record.table = values.pin(*datum.table);
  record.metadata = header_field_.set(record.metadata, Value::of_text(datum.schema->text()), values);
  return {};
}

}  // namespace penstock::avro
