#pragma once

#include <memory>

#include "registry/registry.hpp"
#include "state/store.hpp"

namespace penstock::registry {

/// Keeps its schemas in the state, and checks no compatibility. docs/state.md has the layout.
std::shared_ptr<Registry> make_built_in(std::shared_ptr<StateStore> state);

}  // namespace penstock::registry
