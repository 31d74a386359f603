#pragma once

#include <string>
#include <string_view>

#include "pipeline/draft.hpp"
#include "plugin/settings.hpp"

namespace penstock {

/// The name without its prefix and version.
std::string_view bare_plugin_name(std::string_view written);

/// A value that the file does not spell out, but that follows from what stands at `span`.
Node implied_scalar(std::string text, const Span& span, std::string key = {});

/// Fills in the plugin, factory and common settings of a SourcePlan, StepPlan or DestinationPlan, and adds the files
/// that its settings name to `pipeline`. `plugin` is `[prefix:]name[@version]`. Gives false after reporting why it
/// cannot, or if `plugin` is null. `settings` may be null.
template <class Plan>
bool configure_component(Plan& plan, const Node* plugin, const Node* settings, PipelineDraft& pipeline,
                         Diagnostics& diagnostics);

}  // namespace penstock
