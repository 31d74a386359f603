#include "cli/registries.hpp"

#include "registry/built_in.hpp"

namespace penstock::cli {

void use_registry_unchanged(std::shared_ptr<registry::Registry> configured, const std::string& state_folder) {
  if (!configured) {
    Result<std::unique_ptr<StateStore>> state = visit_state_folder(state_folder);
    if (!state.ok()) return use_throwaway_registry();
    configured = registry::make_built_in(std::move(*state));
  }
  registry::shared() = registry::read_only(std::move(configured));
}

void use_throwaway_registry() { registry::shared() = registry::make_built_in(std::move(*open_state_in_memory())); }

}  // namespace penstock::cli
