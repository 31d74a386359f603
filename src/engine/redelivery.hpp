#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/outlet.hpp"

namespace penstock {

/// Delivers dead letters to the one destination at which they wait, and removes them once they are durable there.
/// A note of each write is stored first, and the destination commits a mark with it. After a crash the two tell
/// which letters it has. Used by one thread at a time.
class Redelivery {
 public:
  /// New reasons, by the ids of the letters that stay.
  using Reasons = std::map<std::uint64_t, std::string>;

  /// The references must outlive it.
  Redelivery(const PipelinePlan& plan, std::size_t destination, StateStore& state, const Tenure* tenure);

  /// Whether a write to this destination was cut off, so that `open` has something to settle.
  static Result<bool> was_cut_off(StateStore& state, const PipelinePlan& plan, const DestinationPlan& destination);

  Status open();
  /// The marks that it opened with.
  [[nodiscard]] const Marks& held() const { return held_; }
  Result<Reasons> deliver(std::span<const std::uint64_t> ids);
  Status close();

 private:
  /// Encodes the first of these letters that one source read, and gives how many it took.
  Result<std::size_t> fill(Parcel& parcel, std::span<const std::uint64_t> ids);
  Status write(const std::shared_ptr<Parcel>& parcel);
  /// A letter of the write in work stays. The next `note_write` stores that.
  void keep(std::uint32_t origin, const std::string& reason);
  Status keep_refused(const DeadLetter& letter);
  Status note_write();
  Status settle(const Marks& held);
  /// Passing faults are waited out only so long, since someone waits for the answer.
  Status patiently(const std::function<Status()>& action);

  PipelinePlan plan_;  // With only this destination, and a window that admits any failure.
  StateStore& state_;
  StopSignal given_up_;
  RetryPolicy retry_;
  Retrier retrier_{retry_, given_up_};
  DeadLetterLog log_;
  Refusals refusals_;
  Meter meter_;
  Budget memory_{1};  // Nothing waits on it.
  Recycler<Batch> batches_;
  Recycler<Encoded> buffers_;
  Outlet outlet_;
  std::unique_ptr<Encoder> encoder_;
  Marks held_;

  // For the write in work.
  const Parcel* parcel_ = nullptr;
  std::vector<std::uint64_t> ids_;  // By origin; 0 for a letter that stays.
  Reasons reasons_;
  StateChanges unnoted_;
  std::uint64_t last_epoch_ = 0;
};

}  // namespace penstock
