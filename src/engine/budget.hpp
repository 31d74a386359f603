#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace penstock {

/// Bounds an amount that is in use, such as bytes in flight. Work may start while any of it is left, so an item
/// of any size passes. Thread-safe, and must outlive its shares.
class Budget {
 public:
  /// A part of the budget, given back when destroyed.
  class Share {
   public:
    explicit Share(Budget& budget) : budget_(budget) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { set(0); }

    [[nodiscard]] std::size_t amount() const { return amount_; }
    /// Never waits.
    void set(std::size_t amount) {
      if (amount == amount_) return;
      const std::scoped_lock lock(budget_.mutex_);
      const bool was_full = budget_.used_ >= budget_.limit_;
      budget_.used_ = budget_.used_ - amount_ + amount;
      amount_ = amount;
      if (was_full && budget_.used_ < budget_.limit_) budget_.freed_.notify_all();
    }

   private:
    Budget& budget_;
    std::size_t amount_ = 0;
  };

  explicit Budget(std::size_t limit) : limit_(limit) {}

  void wait_for_room() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return used_ < limit_; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t limit_;
  std::size_t used_ = 0;
};

}  // namespace penstock
