#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "formats/avro/schema.hpp"

namespace penstock::avro {

/// How to turn one written type into the type that the reader wants.
struct Reading {
  /// One field of a record: written, or taken from the reader's default.
  struct Part {
    static constexpr std::size_t skipped = static_cast<std::size_t>(-1);

    const Reading* reading = nullptr;
    std::size_t slot = skipped;  ///< Among the wanted members.
    std::string default_datum;
  };

  const Node* written = nullptr;
  /// Never a union, unless `written` is one.
  const Node* wanted = nullptr;
  /// The reader's union that `wanted` is a branch of, if any.
  const Node* within = nullptr;
  std::size_t index = 0;  ///< Among the readings of its Resolution.
  /// A branch that the reader has no place for: it is read as written, and its record refused.
  bool is_unwanted = false;

  std::vector<Part> parts;     ///< In the order written.
  std::vector<Part> defaults;  ///< For wanted members that were not written.
  std::vector<const Reading*> branches;
  const Reading* item = nullptr;
  std::vector<std::optional<std::string_view>> symbols;  ///< The wanted one for each that can be written.
};

/// A writer's schema matched with a reader's, by the rules of Avro's specification. The two may be the same.
class Resolution {
 public:
  /// Errors are of kind `config`.
  static Result<std::shared_ptr<const Resolution>> make(SchemaRef writer, SchemaRef reader);

  [[nodiscard]] const Reading& root() const { return readings_.front(); }
  [[nodiscard]] std::size_t size() const { return readings_.size(); }
  [[nodiscard]] const Schema& reader() const { return *reader_; }

 private:
  SchemaRef writer_;
  SchemaRef reader_;
  std::deque<Reading> readings_;
};

}  // namespace penstock::avro
