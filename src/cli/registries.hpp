#pragma once

#include <memory>

#include <string>

#include "registry/registry.hpp"

namespace penstock::cli {

/// Sets the registry for a command that must change nothing. `configured` is null for the built-in one, which is read
/// from the state folder if that exists.
void use_registry_unchanged(std::shared_ptr<registry::Registry> configured, const std::string& state_folder);
/// Sets a built-in registry that starts empty and keeps nothing.
void use_throwaway_registry();

}  // namespace penstock::cli
