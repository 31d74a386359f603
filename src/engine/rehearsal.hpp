#pragma once

#include <span>
#include <vector>

#include "engine/flow.hpp"
#include "engine/positions.hpp"

namespace penstock {

/// Takes a batch through the steps and encoders, for commands that write nothing.
class Rehearsal {
 public:
  explicit Rehearsal(const PipelinePlan& plan) : plan_(plan), flow_(plan), encoded_(plan.destinations.size()) {}

  /// What the functions below give holds until the next call, and no longer than the batch.
  void run(std::size_t source, Batch& batch) {
    flow_.run(source, batch);
    source_ = source;
    for (std::size_t index = 0; index < encoded_.size(); ++index) {
      encoded_[index].clear();
      encoded_[index].keeps_records = true;
      flow_.encode(index, 0, encoded_[index]);
    }
  }

  [[nodiscard]] std::vector<Arrival> arrivals(std::size_t destination) const {
    const Delivery delivery{encoded_[destination].bytes.view(), encoded_[destination].ends};
    std::vector<Arrival> all(delivery.ends.size(), {state_name(plan_.sources[source_])});
    for (std::size_t index = 0; index < all.size(); ++index) all[index].encoded = delivery.record(index);
    return all;
  }
  [[nodiscard]] std::span<const Record> records(std::size_t destination) const { return encoded_[destination].records; }
  std::span<const Failure> failures() { return flow_.failures(); }

 private:
  const PipelinePlan& plan_;
  Flow flow_;
  std::size_t source_ = 0;
  std::vector<Encoded> encoded_;
};

}  // namespace penstock
