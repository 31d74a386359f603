#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/pacer.hpp"
#include "engine/parcel.hpp"
#include "engine/retry.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

/// Feeds one destination its part of each parcel, in order, and reports how far that is durable.
class Lane {
 public:
  /// `output` is this lane's index in Parcel::outputs. `on_durable` is called on the thread of `run`.
  Lane(const DestinationPlan& plan, std::size_t output, Context context, Retrier& retrier,
       std::function<void()> on_durable);

  Result<Marks> open(const StopSignal& give_up);
  /// Delivers until `close`, or until the destination fails; parcels that come after a failure are dropped.
  Status run();

  /// With `more_coming` the lane may wait a moment, to write several parcels at once.
  void push(std::shared_ptr<const Parcel> parcel, bool more_coming);
  void close();

  /// The sequence number up to which every parcel is durable.
  [[nodiscard]] std::uint64_t durable() const { return durable_; }
  [[nodiscard]] std::uint64_t records_written() const { return records_written_; }
  [[nodiscard]] std::uint64_t bytes_written() const { return bytes_written_; }
  [[nodiscard]] const DestinationPlan& plan() const { return plan_; }

 private:
  using Clock = std::chrono::steady_clock;
  using Group = std::vector<std::shared_ptr<const Parcel>>;

  Status deliver();
  /// Waits until there is something to write or to sync. False once the lane is closed.
  bool take(Group& group);
  Status write(const Group& group);

  const DestinationPlan& plan_;
  std::size_t output_;
  Context context_;
  Retrier& retrier_;
  std::function<void()> on_durable_;
  std::unique_ptr<Destination> destination_;
  Pacer pacer_;
  std::optional<Clock::time_point> sync_due_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Group queue_;
  std::size_t queued_bytes_ = 0;
  std::optional<Clock::time_point> write_due_;
  bool closed_ = false;

  std::atomic<std::uint64_t> durable_ = 0;
  std::atomic<std::uint64_t> records_written_ = 0;
  std::atomic<std::uint64_t> bytes_written_ = 0;
};

}  // namespace penstock
