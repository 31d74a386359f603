#pragma once

#include <cstddef>
#include <string>

#include "core/batch.hpp"
#include "core/stop_signal.hpp"
#include "state/store.hpp"

namespace penstock {

/// What the engine hands a connector. All that it refers to outlives the connector.
struct Context {
  std::string id;  ///< The full id, `pipeline:connector`.
  StateStore& state;
  std::string state_owner;  ///< The owner of this connector's entries in `state`.
  /// Every wait must end when this is raised: for a source when draining starts, for a destination when it is given up.
  const StopSignal& stop;
  /// A source delivers what exists when it opens, and then ends.
  bool once = false;
  /// The most records that a source may put in one batch.
  std::size_t batch_records = Batch::max_records;
};

}  // namespace penstock
