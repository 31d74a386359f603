#include "connectors/file/fingerprint.hpp"

namespace penstock::file {

void Trail::append(std::string_view bytes) {
  if (head_.size() == size_) head_ += bytes.substr(0, head_bytes - head_.size());
  slide_window(tail_, bytes);
  size_ += bytes.size();
}

void Trail::skip_to(std::uint64_t offset) {
  if (offset != size_) tail_.clear();
  size_ = offset;
}

Fingerprint Trail::fingerprint() const {
  return {size_, head_.size(), bytes::hash(head_), tail_.size(), bytes::hash(tail_)};
}

void slide_window(std::string& window, std::string_view bytes) {
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), Trail::tail_bytes));
  window.erase(0, window.size() - std::min(window.size(), Trail::tail_bytes - bytes.size()));
  window += bytes;
}

}  // namespace penstock::file
