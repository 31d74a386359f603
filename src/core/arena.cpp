#include "core/arena.hpp"

#include <ranges>

namespace penstock {
namespace {
constexpr std::size_t block_size = std::size_t{64} << 10;
constexpr std::size_t first_block_size = 128;  // Each expression has an arena, most often for a few bytes.
constexpr std::size_t max_spare_blocks = 32;
}  // namespace

void Arena::add_block(std::size_t size) {
  if (size <= block_size && !spare_.empty()) {
    used_.push_back(std::move(spare_.back()));
    spare_.pop_back();
  } else {
    size = std::max(size, reserved_ == 0 ? first_block_size : block_size);
    used_.push_back({std::make_unique_for_overwrite<std::byte[]>(size), size});
    reserved_ += size;
  }
  next_ = used_.back().memory.get();
  end_ = next_ + used_.back().size;
}

void Arena::reset() {
  for (Block& block : used_ | std::views::reverse) {
    if (block.size == block_size && spare_.size() < max_spare_blocks) spare_.push_back(std::move(block));
  }
  used_.clear();
  reserved_ = spare_.size() * block_size;
  next_ = end_ = nullptr;
}

std::size_t Arena::used_bytes() const {
  std::size_t bytes = 0;
  for (const Block& block : used_) bytes += block.size;
  return bytes;
}

}  // namespace penstock
