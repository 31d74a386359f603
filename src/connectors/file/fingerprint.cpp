#include "connectors/file/fingerprint.hpp"

#include <algorithm>

#include "core/bytes.hpp"

namespace penstock::file {
namespace {

constexpr std::size_t head_bytes = std::size_t{16} << 10;
constexpr std::size_t tail_bytes = std::size_t{4} << 10;

std::uint64_t hash_ends(std::string_view head, std::string_view tail) { return bytes::hash(tail, bytes::hash(head)); }

}  // namespace

Result<bool> Fingerprint::matches(const File& file) const {
  if (size == 0) return true;
  const std::string head = PENSTOCK_TRY(file.read_at(0, head_size));
  const std::string tail = PENSTOCK_TRY(file.read_at(size - tail_size, tail_size));
  return PENSTOCK_TRY(file.inspect()).size >= size && hash_ends(head, tail) == hash;
}

Result<Trail> Trail::of(const File& file, std::uint64_t size) {
  const std::size_t tail_size = std::min<std::uint64_t>(size, tail_bytes);
  Trail trail;
  trail.head_ = PENSTOCK_TRY(file.read_at(0, std::min<std::uint64_t>(size, head_bytes)));
  trail.tail_ = PENSTOCK_TRY(file.read_at(size - tail_size, tail_size));
  trail.size_ = size;
  return trail;
}

void Trail::append(std::string_view bytes) {
  if (head_.size() == size_) head_ += bytes.substr(0, head_bytes - head_.size());
  slide_window(tail_, bytes);
  size_ += bytes.size();
}

void Trail::skip_to(std::uint64_t offset) {
  if (offset != size_) tail_.clear();
  size_ = offset;
}

Fingerprint Trail::fingerprint() const { return {size_, head_.size(), tail_.size(), hash_ends(head_, tail_)}; }

void slide_window(std::string& window, std::string_view bytes) {
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), tail_bytes));
  window.erase(0, window.size() - std::min(window.size(), tail_bytes - bytes.size()));
  window += bytes;
}

}  // namespace penstock::file
