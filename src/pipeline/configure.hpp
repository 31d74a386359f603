#pragma once

#include <vector>

#include "pipeline/plan.hpp"

namespace penstock {

/// A plugin as a file asks for it.
struct PluginRequest {
  const Node& name;             ///< `[prefix:]name[@version]`.
  const Node& settings;         ///< A map or null.
  std::vector<FileUse>& files;  ///< Gains the files that the settings name.
  const std::string& pipeline_name;
};

/// The name without its prefix and version.
std::string_view bare_plugin_name(std::string_view written);

/// Each fills in the plan's plugin, factory and common settings, or gives false after reporting why it cannot.
bool configure_plugin(SourcePlan& plan, const PluginRequest& request, Diagnostics& diagnostics);
bool configure_plugin(StepPlan& plan, const PluginRequest& request, Diagnostics& diagnostics);
bool configure_plugin(DestinationPlan& plan, const PluginRequest& request, Diagnostics& diagnostics);

}  // namespace penstock
