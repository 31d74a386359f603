#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_set>

#include "formats/avro/schema.hpp"

namespace penstock::avro {

/// Prints parts of a schema into a new one. Each named type is defined where it is first printed, under the full name
/// that it had, with all of its attributes.
class SchemaPrinter {
 public:
  explicit SchemaPrinter(Buffer& out) : out_(out) {}

  /// `space` is the namespace in force at this place. A reference keeps the full name if that is how it was `written`.
  void print(const Node& type, std::string_view space, Value written = {});
  void print(const Member& member, std::string_view space);
  /// Prints a record's attributes, and leaves the object open after `"fields":`. It counts as defined from here.
  void open_record(const Node& record);

 private:
  void print_attribute(std::string_view key, Value value);
  void print_object(const Node& type, std::string_view space);

  Buffer& out_;
  std::unordered_set<const Node*> defined_;
  std::size_t depth_ = 0;
};

}  // namespace penstock::avro
