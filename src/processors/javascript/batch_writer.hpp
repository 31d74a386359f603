#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/record.hpp"
#include "core/value_pool.hpp"
#include "processors/javascript/wire.hpp"

namespace penstock::javascript {

/// Lays records out as cells for a worker to read.
class BatchWriter {
 public:
  /// False if they do not fit.
  [[nodiscard]] bool write(std::span<const Record> records, ValuePool& values, SharedMemory& memory);

  /// The value behind each cell of the last batch.
  [[nodiscard]] std::span<const Value> originals() const { return {originals_.data(), cell_count_}; }
  [[nodiscard]] std::size_t bytes_written() const { return cell_count_ * sizeof(Cell) + content_size_; }

 private:
  /// A cell that many others refer to.
  struct Shared {
    std::uint64_t id = 0;
    std::uint32_t cell = 0;
  };

  std::uint32_t add_cells(std::span<const Value> items);
  std::uint32_t reserve(std::size_t count);
  void fill(std::size_t index, Value value);
  [[gnu::always_inline]] inline Cell cell_for(Value value);
  [[gnu::always_inline]] inline Cell with_content(Cell::Kind kind, std::string_view content);
  Cell as_text(const auto& temporal);
  std::uint32_t names_cell(const Shape& shape);
  std::uint32_t attributes_cell(Value value);

  SharedMemory* memory_ = nullptr;
  ValuePool* values_ = nullptr;
  std::vector<Value> originals_;
  std::size_t cell_count_ = 0;
  std::size_t content_size_ = 0;
  bool fits_ = true;
  std::array<Shared, 256> shapes_;
  std::array<Shared, 256> annotations_;
};

}  // namespace penstock::javascript
