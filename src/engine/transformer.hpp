#pragma once

#include <memory>
#include <span>

#include "engine/flow.hpp"
#include "engine/parcel.hpp"
#include "formats/opencdc/envelope.hpp"

namespace penstock {

/// A worker's whole job on one parcel: decode, run the steps, and encode for each destination what it lacks.
/// Used by one thread at a time.
class Transformer {
 public:
  /// `held` has, for each lane, the marks that it opened with. All arguments must outlive the transformer.
  Transformer(const PipelinePlan& plan, std::span<const Marks> held, Recycler<Encoded>& buffers);

  void transform(Parcel& parcel);

 private:
  void describe_failures(Parcel& parcel);
  Status make_dead_letter(const Failure& failure, Parcel& parcel, DeadLetter& letter);
  [[nodiscard]] std::uint32_t first_origin_lacking(std::size_t lane, const Parcel& parcel) const;

  const PipelinePlan& plan_;
  std::span<const Marks> held_;
  Recycler<Encoded>& buffers_;
  Flow flow_;
  std::unique_ptr<Encoder> dead_letter_encoder_;
  opencdc::TypeDescriber types_;
  opencdc::EnvelopeWriter envelope_;
};

}  // namespace penstock
