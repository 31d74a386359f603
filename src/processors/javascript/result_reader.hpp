#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/record.hpp"
#include "core/value_pool.hpp"
#include "processors/javascript/wire.hpp"

namespace penstock::javascript {

/// Builds records from a worker's results. A script can tamper with the code that wrote them, so nothing in them is
/// trusted.
class ResultReader {
 public:
  struct Thrown {
    std::uint32_t line;  ///< 0 if it is not known.
    std::string_view message;
  };

  ResultReader(std::string_view results, std::span<const Value> originals, ValuePool& values)
      : rest_(results), originals_(originals), values_(values) {}

  Verdict verdict();
  /// What follows `Verdict::keep`, applied to the record that the script was given.
  Status read_into(Record& record);
  /// What follows `Verdict::fail` and `Verdict::out_of_memory`.
  Thrown thrown();
  /// The results broke their own rules, and nothing that was read since counts.
  [[nodiscard]] bool is_garbled() const { return is_garbled_; }

 private:
  template <class T>
  T take();
  std::string_view take_bytes();
  std::string_view take_text();
  Value original(std::uint32_t cell);
  bool take_end();
  Value garbled();
  Value checked(const Result<Value>& result);

  Value read_value(std::size_t depth);
  Value read_exact(Tag tag);
  Value read_list(std::size_t depth);
  Value read_map(Value base, std::size_t depth);
  Value read_edits(Value value);
  const Shape* shape_for(std::span<const std::string_view> names, std::uint64_t hint);
  void read_part(Value& part, std::string_view name);
  void read_metadata(Value& metadata);

  std::string_view rest_;
  std::span<const Value> originals_;
  ValuePool& values_;
  bool is_garbled_ = false;
  Status failure_;        // The first of the record in work, which is read to its end all the same.
  std::size_t room_ = 0;  // The bytes that this record may still take.
  // Stacks of the members of the containers that are being read.
  std::vector<std::string_view> names_;
  std::vector<Value> items_;
  std::array<const Shape*, 64> recent_shapes_{};
};

}  // namespace penstock::javascript
