#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/avro/resolution.hpp"
#include "formats/avro/wire.hpp"

namespace penstock::avro {

/// Turns Avro's binary encoding into values that carry their declared types. One per thread.
class DatumReader {
 public:
  explicit DatumReader(std::shared_ptr<const Resolution> resolution) : resolution_(std::move(resolution)) {}

  /// `data` holds any number of data back to back. Values point into it, so it must live as long as they do.
  void start(std::string_view data, ValuePool& values);
  /// After an error of kind `record`, such as a decimal past its precision, the next datum can still be read.
  /// After a `fatal` one it cannot be found.
  Result<Value> read();
  [[nodiscard]] std::string_view rest() const { return in_.rest(); }

 private:
  /// What a Reading needs of the pool in use.
  struct Pooled {
    std::uint64_t generation = 0;
    AnnotationId annotation = AnnotationId::none;
    const Shape* shape = nullptr;
    const std::string_view* symbols = nullptr;
  };

  const Pooled& pooled(const Reading& reading);
  void prepare(const Reading& reading, Pooled& prepared);

  Value read_value(const Reading& given);
  Value read_nested(const Reading& reading, const Pooled& prepared);
  Value read_record(const Reading& reading, const Shape& shape);
  Value read_items(const Reading& reading);
  Value read_symbol(const Reading& reading, const Pooled& prepared);
  Value from_integer(const Node& wanted, std::int64_t number);
  Value from_bytes(const Node& wanted, std::string_view content);
  Value from_logical_bytes(const Node& wanted, std::string_view content);
  Value decimal(std::string_view unscaled, std::int64_t scale, std::int64_t max_digits);

  /// Counts values against what the size of the data allows, since some types take no bytes at all.
  bool spend(std::size_t count);
  Value damaged(std::string_view why, std::string_view remedy = {});
  Value flawed(std::string_view why);

  std::shared_ptr<const Resolution> resolution_;
  std::vector<Pooled> pooled_ = std::vector<Pooled>(resolution_->size());
  ValuePool* values_ = nullptr;
  Cursor in_;
  std::size_t allowance_ = 0;
  std::size_t depth_ = 0;
  std::vector<Value> items_;  // Of the arrays and maps that are open.
  std::vector<std::string_view> keys_;

  std::optional<Error> damage_;
  std::string_view flaw_;
  std::string flaw_path_;
};

}  // namespace penstock::avro
