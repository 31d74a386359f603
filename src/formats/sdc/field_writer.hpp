#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/value_pool.hpp"

namespace penstock::sdc {

/// Writes a value as a StreamSets field, such as `{"type":"DECIMAL","value":"1.50"}`. One per thread.
class FieldWriter {
 public:
  struct Options {
    /// `sqpath` and `dqpath`. Without them a LIST_MAP is written as an object, which keeps its names.
    bool paths = true;
    /// The `penstock.*` attributes with which every type reads back.
    bool extensions = true;
  };

  FieldWriter() = default;
  explicit FieldWriter(Options options) : options_(options) {}
  FieldWriter(const FieldWriter& other) : options_(other.options_) {}
  FieldWriter& operator=(const FieldWriter&) = delete;

  /// Fails on an unknown value, and then leaves a part of the field in `out`.
  Status write(Value value, const ValuePool& values, Buffer& out);

 private:
  /// A field's name as a JSON key, and as a step of each path, escaped for JSON.
  struct Name {
    std::string key;
    std::string single_quoted;
    std::string double_quoted;
  };

  bool write_field(Value value, Buffer& out);
  bool write_list(Value list, Buffer& out);
  bool write_map(Value map, bool as_object, Buffer& out);
  void write_attributes(Value value, DeclaredType::Kind written_as, Buffer& out);
  const std::vector<Name>& names_of(const Shape& shape);

  Options options_;
  const ValuePool* values_ = nullptr;
  std::unordered_map<std::uint64_t, std::vector<Name>> names_;  // By shape id.
  std::size_t remembered_bytes_ = 0;
  // The path of the field in work.
  Buffer single_quoted_;
  Buffer double_quoted_;
  Buffer text_;
};

}  // namespace penstock::sdc
