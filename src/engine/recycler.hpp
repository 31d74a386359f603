#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace penstock {

/// Lends out objects whose memory is worth keeping. The one returned last goes out first, while it is still in
/// the processor's cache. Thread-safe, and must outlive its loans.
template <class T>
class Recycler {
 public:
  struct Return {
    Recycler* owner = nullptr;
    void operator()(T* object) const { owner->take_back(std::unique_ptr<T>(object)); }
  };
  using Loan = std::unique_ptr<T, Return>;

  explicit Recycler(std::function<std::unique_ptr<T>()> make = [] { return std::make_unique<T>(); })
      : make_(std::move(make)) {}

  Loan borrow() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return Loan(make_().release(), {this});
    }
    Loan loan(idle_.back().release(), {this});
    idle_.pop_back();
    return loan;
  }

  /// Frees all but one of the objects that are not on loan.
  void trim() {
    const std::scoped_lock lock(mutex_);
    if (idle_.size() > 1) idle_.erase(idle_.begin(), idle_.end() - 1);
  }

 private:
  void take_back(std::unique_ptr<T> object) {
    if constexpr (requires { object->clear(); }) object->clear();
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(object));
  }

  std::function<std::unique_ptr<T>()> make_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace penstock
