#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/nack_window.hpp"
#include "engine/parcel.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

/// Decides, in source order, which failures become dead letters and which one stops the pipeline. No destination
/// sees a parcel before the gate has, so nothing after that record is ever written.
class Gate {
 public:
  explicit Gate(const PipelinePlan& plan);

  /// The stored dead letters have marks like a destination, so a replay gives their records the same epoch again.
  Result<Marks> open(StateStore& state);

  /// Adds the parcel's dead letters to `changes`, and says whether anything is left of it to deliver.
  bool pass(Parcel& parcel, StateChanges& changes);
  /// Why nothing passes any more.
  [[nodiscard]] const std::optional<Error>& closed_by() const { return closed_by_; }

 private:
  void close(const Error& cause);
  void log_dead_letter(const Parcel::FailedRecord& failure);

  const PipelinePlan& plan_;
  std::string state_owner_;
  Marks held_;
  NackWindow window_;
  std::uint64_t records_passed_ = 0;
  std::uint64_t letters_logged_ = 0;
  std::optional<Error> closed_by_;
};

}  // namespace penstock
