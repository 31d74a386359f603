#pragma once

#include <string>

namespace penstock::debezium {

/// The format's settings.
struct Options {
  std::string topic_prefix = "penstock";
  std::string database;
  std::string encoding = "json";
  std::string decimals = "precise";
  std::string intervals = "numeric";
  bool schemas = true;
  bool tombstones = true;
  bool truncates = false;
  bool replaces_null_with_default = false;

  [[nodiscard]] bool is_avro() const { return encoding == "avro"; }
};

}  // namespace penstock::debezium
