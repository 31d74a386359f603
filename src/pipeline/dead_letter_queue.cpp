#include "pipeline/dead_letter_queue.hpp"

#include <fmt/core.h>

#include "pipeline/configure.hpp"

namespace penstock {
namespace {

const std::vector<std::string> queue_keys{"plugin", "settings", "window-size", "window-nack-threshold"};

void read_window(const Members& members, DeadLetterPlan& plan, Diagnostics& diagnostics) {
  const std::optional<std::size_t> size = members.count("window-size", plan.window_size);
  const std::optional<std::size_t> threshold = members.count("window-nack-threshold", plan.window_nack_threshold);
  if (!size || !threshold) return;
  if (*size > 0 && *threshold >= *size) {
    diagnostics.error("invalid-value", members.find("window-nack-threshold")->span,
                      fmt::format("the threshold must be below the window size, which is {}", *size),
                      "raise window-size, or set it to 0 to let any number of records fail");
  }
  plan.window_size = *size;
  plan.window_nack_threshold = *threshold;
}

}  // namespace

void read_dead_letter_queue(const Members& pipeline, Version version, PipelineDraft& draft, Diagnostics& diagnostics) {
  const Node* node = pipeline.find("dead-letter-queue", Node::Kind::map);
  if (node == nullptr) return;
  version.warn_if_newer(node, {1, 1}, diagnostics);
  const Members members(*node, "dead-letter queue", queue_keys, diagnostics);
  read_window(members, draft.plan.dead_letters, diagnostics);

  const Node* plugin = members.text("plugin");
  const Node* settings = members.find("settings");
  if (settings != nullptr && settings->kind == Node::Kind::map && settings->children.empty()) settings = nullptr;
  if (plugin == nullptr && settings == nullptr) return;

  const Span& span = node->key_span;
  const Node log = implied_scalar("log", span);
  const Node log_settings{
      .kind = Node::Kind::map,
      .children = {implied_scalar("warn", span, "level"), implied_scalar("record delivery failed", span, "message")}};
  if (plugin == nullptr) plugin = &log;
  if (settings == nullptr && bare_plugin_name(plugin->text) == log.text) settings = &log_settings;
  DestinationPlan& destination = draft.plan.dead_letters.destination.emplace();
  destination.id = dead_letter_id;
  destination.full_id = draft.plan.id + ":" + destination.id;
  configure_component(destination, plugin, settings, draft, diagnostics);
}

}  // namespace penstock
