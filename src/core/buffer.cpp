#include "core/buffer.hpp"

#include <algorithm>
#include <new>

namespace penstock {

void Buffer::grow(std::size_t count) {
  const std::size_t used = size();
  const std::size_t wanted = std::max(used + count + 1, capacity() + capacity() / 2);
  // realloc moves a large block by remapping its pages, so a growing record is never held twice.
  auto* memory = static_cast<char*>(std::realloc(begin_.get(), wanted + padding));
  if (memory == nullptr) throw std::bad_alloc();
  std::ignore = begin_.release();
  begin_.reset(memory);
  end_ = memory + used;
  limit_ = memory + wanted;
}

}  // namespace penstock
