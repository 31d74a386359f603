#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/json_reader.hpp"
#include "core/record.hpp"
#include "formats/sdc/field_reader.hpp"
#include "formats/sdc/field_writer.hpp"

// A whole record as StreamSets' JSON: the root field is the current image, and the header is the metadata.
namespace penstock::sdc {

/// One per thread.
class RecordReader {
 public:
  /// `json` is one record, with or without the magic byte. Replaces all of `record` but its position, headers and
  /// origin. After a failure the record is half edited.
  Status read(std::string_view json, Record& record, ValuePool& values);

 private:
  Status read_header(Value header, Record& record, ValuePool& values);
  Status add_fixed_members(Value header, ValuePool& values);

  JsonReader json_;
  FieldReader fields_;
  Field header_{"header"};
  Field value_{"value"};
  Field attributes_{"values"};
  // The metadata in the making.
  std::vector<std::string_view> names_;
  std::vector<Value> texts_;
};

/// One per thread.
class RecordWriter {
 public:
  /// Writes nothing for a marker, but fails on a truncate. After a failure a part of the record is in `out`.
  Status write(const Record& record, ValuePool& values, Buffer& out);

 private:
  FieldWriter fields_;
};

}  // namespace penstock::sdc
