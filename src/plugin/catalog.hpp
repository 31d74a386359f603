#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugin/spec.hpp"

namespace penstock {

/// A plugin as the catalogue holds it. `Factory` is what a source, processor, destination or format is once
/// it has its settings.
template <class Factory>
struct Plugin {
  std::function<PluginInfo()> describe;
  /// Takes the plugin's settings, found under the prefix. Opens nothing. Gives nothing after reporting a problem.
  std::function<std::optional<Factory>(GivenSettings&, std::string_view prefix)> configure;
};

/// All plugins of one kind, by name. Complete once `main` has started.
template <class Factory>
std::map<std::string, Plugin<Factory>, std::less<>>& catalog() {
  static std::map<std::string, Plugin<Factory>, std::less<>> plugins;
  return plugins;
}

template <class Factory>
std::vector<std::string> plugin_names() {
  std::vector<std::string> names;
  for (const auto& [name, plugin] : catalog<Factory>()) names.push_back(name);
  return names;
}

/// Adds the plugin whose settings are T. `Factory::from(T)` makes the factory.
template <class Factory, class T>
bool register_plugin(const char* name) {
  catalog<Factory>()[name] = {.describe = [name] { return Spec<T>::get().info(name); },
                              .configure = [](GivenSettings& given, std::string_view prefix) -> std::optional<Factory> {
                                std::optional<T> settings = Spec<T>::get().read(given, prefix);
                                if (!settings) return std::nullopt;
                                return Factory::from(std::move(*settings));
                              }};
  return true;
}

}  // namespace penstock

#define PENSTOCK_PLUGIN(Factory, name, T) \
  [[maybe_unused]] const bool registered_##T = ::penstock::register_plugin<Factory, T>(name)
