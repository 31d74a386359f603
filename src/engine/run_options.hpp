#pragma once

#include <chrono>
#include <cstdint>

namespace penstock {

/// How transient errors are retried: Conduit's `pipelines.error-recovery.*`.
struct RetryPolicy {
  std::chrono::nanoseconds min_delay = std::chrono::seconds(1);
  std::chrono::nanoseconds max_delay = std::chrono::minutes(10);
  double backoff_factor = 2;
  /// The most retries within `max_retries_window`; -1 means no limit.
  std::int64_t max_retries = -1;
  std::chrono::nanoseconds max_retries_window = std::chrono::minutes(5);
};

struct RunOptions {
  /// End when every source has delivered what existed at the start.
  bool once = false;
  RetryPolicy retry;
};

}  // namespace penstock
