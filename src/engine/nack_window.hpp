#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

namespace penstock {

/// Conduit's rule for when failures are too many: over `threshold` among the last `size` records.
class NackWindow {
 public:
  /// A size of 0 allows any number of failures.
  NackWindow(std::size_t size, std::size_t threshold) : size_(size), threshold_(threshold) {}

  /// Enters the failure of the record with this running number, and says whether it may be dead-lettered.
  bool admit(std::uint64_t record_number) {
    if (size_ == 0) return true;
    while (!failures_.empty() && record_number - failures_.front() >= size_) failures_.pop_front();
    failures_.push_back(record_number);
    return failures_.size() <= threshold_;
  }

 private:
  std::size_t size_;
  std::size_t threshold_;
  std::deque<std::uint64_t> failures_;
};

}  // namespace penstock
