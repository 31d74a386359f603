#include "core/mark.hpp"

#include <algorithm>
#include <mutex>

#include "core/temporal.hpp"

namespace penstock {

std::uint64_t next_epoch(std::uint64_t previous) {
  static std::mutex mutex;
  static std::uint64_t last = 0;
  const std::scoped_lock lock(mutex);
  return last = std::max({last + 1, previous + 1, static_cast<std::uint64_t>(unix_nanos_now())});
}

}  // namespace penstock
