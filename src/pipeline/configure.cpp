#include "pipeline/configure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "pipeline/members.hpp"

namespace penstock {
namespace {

constexpr std::string_view keep_in_conduit =
    "use a plugin that `penstock plugins` lists, or keep this pipeline in Conduit";

/// Conduit's built-in plugins that have no counterpart.
bool is_lacking(std::string_view name) {
  return name == "s3" || name.starts_with("openai.") || name.starts_with("cohere.") || name.starts_with("ollama.");
}

bool check_prefix_and_version(const Node& name, Diagnostics& diagnostics) {
  const std::string_view written = trim(name.text);
  const std::size_t colon = written.find(':');
  const std::string_view prefix = colon == std::string_view::npos ? "any" : written.substr(0, colon);
  if (prefix == "standalone") {
    diagnostics.error("unsupported", name.span,
                      quoted(bare_plugin_name(written)) + " is named as a standalone plugin, and Penstock runs none",
                      keep_in_conduit);
    return false;
  }
  if (prefix != "any" && prefix != "builtin") {
    diagnostics.error("unknown-plugin", name.span, "unknown plugin prefix " + quoted(prefix),
                      suggest(prefix, std::vector<std::string>{"builtin", "any"}));
    return false;
  }
  if (written.find('@') != std::string_view::npos && !written.ends_with("@latest")) {
    diagnostics.warning("plugin-version", name.span, "the version is ignored: Penstock has one of each plugin",
                        "remove it");
  }
  return true;
}

template <class Factory>
void report_unknown_plugin(std::string_view role, std::string_view name, const Span& span, Diagnostics& diagnostics) {
  if (is_lacking(name))
    return diagnostics.error("unsupported", span, quoted(name) + " is a plugin of Conduit that Penstock lacks",
                             keep_in_conduit);
  std::string message = fmt::format("unknown {} plugin {}", role, quoted(name));
  const std::size_t plain_size = message.size();
  if (catalog<SourceFactory>().contains(name)) message += "; that is a source";
  if (catalog<DestinationFactory>().contains(name)) message += "; that is a destination";
  if (catalog<ProcessorFactory>().contains(name)) message += "; that is a processor";
  const std::vector<std::string> names = plugin_names<Factory>();
  if (message.size() == plain_size && !nearest(name, names))
    message += "; if it is a standalone plugin, Penstock runs none";
  diagnostics.error("unknown-plugin", span, message, suggest(name, names));
}

/// Reports a slip in the name of a required setting and corrects it, so that the setting is not also found missing.
void correct_required_names(std::vector<Setting>& given, const PluginInfo& plugin, Diagnostics& diagnostics) {
  for (const SettingInfo& wanted : plugin.settings) {
    if (!wanted.required || wanted.name.ends_with('*') || std::ranges::count(given, wanted.name, &Setting::name) > 0)
      continue;
    const std::span only_name(&wanted.name, 1);
    const auto slip = std::ranges::find_if(given, [&](const Setting& setting) {
      return nearest(setting.name, only_name) &&
             std::ranges::count(plugin.settings, setting.name, &SettingInfo::name) == 0;
    });
    if (slip == given.end()) continue;
    diagnostics.error("unknown-setting", slip->node->key_span, "unknown setting " + quoted(slip->name),
                      suggest(slip->name, only_name));
    slip->name = wanted.name;
  }
}

template <class Plan>
struct Role;
template <>
struct Role<SourcePlan> {
  using Common = CommonSourceSettings;
  static constexpr std::string_view name = "source";
};
template <>
struct Role<StepPlan> {
  using Common = CommonProcessorSettings;
  static constexpr std::string_view name = "processor";
};
template <>
struct Role<DestinationPlan> {
  using Common = CommonDestinationSettings;
  static constexpr std::string_view name = "destination";
};

}  // namespace

std::string_view bare_plugin_name(std::string_view written) {
  written = trim(written);
  written.remove_prefix(written.find(':') + 1);
  return written.substr(0, written.find('@'));
}

Node implied_scalar(std::string text, const Span& span, std::string key) {
  return {.kind = Node::Kind::scalar, .text = std::move(text), .span = span, .key = std::move(key), .key_span = span};
}

template <class Plan>
bool configure_component(Plan& plan, const Node* plugin, const Node* settings, PipelineDraft& pipeline,
                         Diagnostics& diagnostics) {
  using Factory = decltype(plan.factory);
  using Common = typename Role<Plan>::Common;
  if (settings != nullptr && !expect_kind(*settings, Node::Kind::map, "\"settings\"", diagnostics)) return false;
  if (plugin == nullptr || !check_prefix_and_version(*plugin, diagnostics)) return false;
  plan.plugin = bare_plugin_name(plugin->text);
  const auto entry = catalog<Factory>().find(plan.plugin);
  if (entry == catalog<Factory>().end()) {
    report_unknown_plugin<Factory>(Role<Plan>::name, plan.plugin, plugin->span, diagnostics);
    return false;
  }

  std::vector<Setting> leaves = settings != nullptr ? flatten(*settings, diagnostics) : std::vector<Setting>();
  correct_required_names(leaves, entry->second.describe(), diagnostics);
  GivenSettings given(std::move(leaves), plugin->span, diagnostics);
  given.set_pipeline_name(pipeline.plan.facts.name);
  std::optional<Factory> factory = entry->second.configure(given, {});
  std::optional<Common> common = Spec<Common>::get().read(given);
  given.report_unknown();
  pipeline.files.insert(pipeline.files.end(), given.file_uses().begin(), given.file_uses().end());
  if (!factory || !common) return false;

  plan.factory = std::move(*factory);
  if constexpr (requires { plan.common; }) plan.common = std::move(*common);
  return true;
}

template bool configure_component(SourcePlan&, const Node*, const Node*, PipelineDraft&, Diagnostics&);
template bool configure_component(StepPlan&, const Node*, const Node*, PipelineDraft&, Diagnostics&);
template bool configure_component(DestinationPlan&, const Node*, const Node*, PipelineDraft&, Diagnostics&);

}  // namespace penstock
