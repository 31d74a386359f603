#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_writer.hpp"
#include "core/record.hpp"
#include "core/value_pool.hpp"

namespace penstock::generator {

enum class PayloadKind : std::uint8_t { raw, structured, file };
enum class FieldType : std::uint8_t { integer, string, time, boolean, duration };

/// One kind of record to make up.
struct Collection {
  struct Member {
    std::string name;
    FieldType type;
  };

  std::string name;  ///< Empty for the one that the top-level settings describe.
  PayloadKind payload = PayloadKind::structured;
  std::vector<Member> fields;
  std::string path;
  std::vector<Operation> operations{Operation::create};
};

using Random = std::mt19937_64;

/// Makes up the records of one collection.
class RecordMaker {
 public:
  /// Reads the collection's file, if it has one.
  static Result<RecordMaker> open(Collection collection, std::string position_prefix);

  /// Puts all that a batch's records share into its pool. Must come before `fill` in each batch.
  void start_batch(std::string_view source_id, ValuePool& values);
  Status fill(Record& record, Random& random, ValuePool& values);

  /// About the memory that one image takes.
  [[nodiscard]] std::size_t image_bytes() const {
    return file_content_.size() + collection_.fields.size() * sizeof(Value);
  }

 private:
  RecordMaker(Collection collection, std::string position_prefix, std::string file_content)
      : collection_(std::move(collection)),
        position_prefix_(std::move(position_prefix)),
        file_content_(std::move(file_content)) {}

  Result<Value> make_image(Random& random, ValuePool& values);
  Value make_value(FieldType type, Random& random, ValuePool& values) const;

  Collection collection_;
  std::string position_prefix_;
  std::string file_content_;
  std::uint64_t made_ = 0;
  JsonWriter json_{JsonStyle::conduit};

  // These point into the current batch.
  const Shape* shape_ = nullptr;
  Value metadata_;
  Value now_;
  Value file_;
};

}  // namespace penstock::generator
