#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "engine/parcel.hpp"
#include "formats/opencdc/envelope.hpp"

namespace penstock {

/// Turns failures into dead letters. Used by one thread at a time.
class DeadLetterMaker {
 public:
  explicit DeadLetterMaker(const PipelinePlan& plan);

  /// `ordinal` counts the failures of one source record. The letter is also added to `for_queue`, unless that is null.
  Parcel::FailedRecord describe(const Failure& failure, std::uint32_t ordinal, const Parcel& parcel,
                                Encoded* for_queue);
  /// Requires a dead-letter destination.
  [[nodiscard]] Encoder& queue_encoder() const { return *queue_encoder_; }

 private:
  Status fill(DeadLetter& letter, const Failure& failure, const Parcel& parcel, Encoded* for_queue);

  const PipelinePlan& plan_;
  std::unique_ptr<Encoder> queue_encoder_;
  opencdc::TypeDescriber types_;
  opencdc::EnvelopeWriter envelope_;
};

/// Names the first dead letters in the log, and then ever fewer. Thread-safe.
class DeadLetterLog {
 public:
  void add(const Parcel::FailedRecord& failure);
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

/// The error with which a failure that is not dead-lettered stops the pipeline.
Error stopping_error(Error cause, const DeadLetterPlan& queue);

}  // namespace penstock
