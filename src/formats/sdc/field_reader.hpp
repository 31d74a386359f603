#pragma once

#include <string_view>
#include <vector>

#include "core/field.hpp"
#include "core/value_pool.hpp"

namespace penstock::sdc {

/// Turns a StreamSets field, parsed as JSON, into the value that it stands for. One per thread.
class FieldReader {
 public:
  /// Errors name the field, and quote no value.
  Result<Value> read(Value json, ValuePool& values);

 private:
  Result<Value> read_field(Value json, ValuePool& values);
  Result<Value> read_list(Value items, ValuePool& values);
  Result<Value> read_map(Value members, ValuePool& values);
  Result<Value> read_list_map(Value items, Value own_path, ValuePool& values);

  Field type_{"type"};
  Field value_{"value"};
  Field attributes_{"attributes"};
  Field path_{"sqpath"};
  std::vector<std::string_view> names_;
  std::vector<FieldAttribute> kept_;
  std::string failed_path_;
};

}  // namespace penstock::sdc
