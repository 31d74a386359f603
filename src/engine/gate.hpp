#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/dead_letters.hpp"
#include "engine/nack_window.hpp"
#include "engine/parcel.hpp"
#include "pipeline/plan.hpp"

namespace penstock {

/// Decides, in source order, which failures become dead letters and which one stops the pipeline. No destination
/// sees a parcel before the gate has, so nothing after that record is ever written.
class Gate {
 public:
  Gate(const PipelinePlan& plan, DeadLetterLog& log);

  /// The stored dead letters have marks like a destination, so a replay gives their records the same epoch again.
  Result<Marks> open(StateStore& state);

  /// Adds the parcel's dead letters to `changes`, and says whether anything is left of it to deliver.
  bool pass(Parcel& parcel, StateChanges& changes);
  /// Why nothing passes any more.
  [[nodiscard]] const std::optional<Error>& closed_by() const { return closed_by_; }

 private:
  /// Says whether anything is left.
  bool cut(Parcel& parcel, std::uint32_t origin) const;

  const PipelinePlan& plan_;
  DeadLetterLog& log_;
  std::string state_owner_;
  Marks held_;
  NackWindow window_;
  std::optional<Error> closed_by_;
};

}  // namespace penstock
