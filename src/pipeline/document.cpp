#include "pipeline/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "core/text.hpp"
#include "expr/go_template/template.hpp"
#include "formats/avro/extraction.hpp"
#include "pipeline/configure.hpp"
#include "pipeline/dead_letter_queue.hpp"
#include "pipeline/mapping/installation.hpp"
#include "pipeline/mapping/model.hpp"
#include "pipeline/mapping/supplies.hpp"
#include "pipeline/members.hpp"
#include "pipeline/version.hpp"

namespace penstock {
namespace {

using Keys = std::vector<std::string>;
using Ids = std::unordered_set<std::string>;

const Keys document_keys{"version", "pipelines"};
const Keys pipeline_keys{"id", "status", "name", "description", "connectors", "processors", "dead-letter-queue"};
const Keys connector_keys{"id", "type", "plugin", "name", "settings", "processors", "inputs", "attributes", "bound"};
const Keys processor_keys{"id",      "plugin", "type",    "settings", "condition",
                          "workers", "inputs", "discard", "tables",   "attributes"};

constexpr std::string_view name_a_plugin = "add `plugin:` with a name from `penstock plugins`";
constexpr std::size_t max_pipeline_name_bytes = 128;
constexpr std::size_t max_component_name_bytes = 256;
constexpr std::size_t max_description_bytes = 8192;

bool declares_setting(std::string_view processor, std::string_view setting) {
  const auto plugin = catalog<ProcessorFactory>().find(bare_plugin_name(processor));
  return plugin != catalog<ProcessorFactory>().end() &&
         std::ranges::count(plugin->second.describe().settings, setting, &SettingInfo::name) > 0;
}

class PipelineReader {
 public:
  PipelineReader(Version version, Diagnostics& diagnostics) : version_(version), diagnostics_(diagnostics) {}

  PipelineDraft read(const Node& node) && {
    const std::size_t errors_before = diagnostics_.error_count();
    const Members members(node, "pipeline", pipeline_keys, diagnostics_);
    PipelinePlan& plan = draft_.plan;
    const Mention id = read_id(node, members, "", max_pipeline_name_bytes);
    plan.id = id.name;
    draft_.span = id.span;
    plan.facts.id = plan.id;
    plan.facts.name = limited_text(members, "name", max_pipeline_name_bytes).value_or(plan.id);
    plan.description = limited_text(members, "description", max_description_bytes).value_or("");
    plan.stopped = is_stopped(members);

    Ids connector_ids;
    read_dead_letter_queue(members, version_, draft_, diagnostics_);
    for (const Node* item : maps_in(members, "connectors")) read_connector(*item, connector_ids);
    draft_.processors = read_processors(members, plan.id, /*take_inputs=*/true);
    mapping::install_attributes(node, draft_, diagnostics_);
    if (diagnostics_.error_count() == errors_before) mapping::trace_supplies(node, draft_);
    return std::move(draft_);
  }

 private:
  std::vector<const Node*> maps_in(const Members& parent, std::string_view key) {
    const auto items = version_.items_of(parent, key, diagnostics_);
    std::vector<const Node*> maps;
    for (const Node& item : items.value_or(std::span<const Node>())) {
      if (expect_kind(item, Node::Kind::map, "each item of " + quoted(key), diagnostics_)) maps.push_back(&item);
    }
    if (!items || maps.size() < items->size()) draft_.complete = false;
    return maps;
  }

  /// The name is empty if there is none. `prefix` counts towards `max_bytes`.
  Mention read_id(const Node& item, const Members& members, std::string_view prefix, std::size_t max_bytes) {
    Mention id{item.key, place_of(item)};
    if (version_.major > 1 || id.name.empty()) {
      const Node* node = members.required_text("id", "add `id:` with a short name");
      if (node == nullptr) return id;
      id = {node->text, node->span};
    }
    const auto allowed = [](char byte) { return is_ascii_word(byte) || byte == '-' || byte == ':' || byte == '.'; };
    if (!std::ranges::all_of(id.name, allowed)) {
      diagnostics_.error("invalid-id", id.span, "invalid id " + quoted(id.name),
                         "use only letters, digits and the signs - _ : .");
    } else if (prefix.size() <= max_pipeline_name_bytes + 1 && prefix.size() + id.name.size() > max_bytes) {
      diagnostics_.error("invalid-id", id.span, fmt::format("the full id is over {} bytes", max_bytes), "shorten it");
    }
    id.name.resize(std::min(id.name.size(), max_bytes + 1));  // Each part of a pipeline copies the ids above it.
    return id;
  }

  template <class Plan>
  void identify(ComponentDraft<Plan>& component, const Mention& id, std::string_view parent_id, Ids& taken) {
    component.plan.id = id.name;
    component.plan.full_id = fmt::format("{}:{}", parent_id, id.name);
    component.span = id.span;
    if (id.name.empty()) {
      draft_.complete = false;
    } else if (!taken.insert(id.name).second) {
      diagnostics_.error("duplicate-id", id.span, "id " + quoted(id.name) + " is used twice", "rename one of them");
      draft_.complete = false;
    }
  }

  std::optional<std::string> limited_text(const Members& members, std::string_view key, std::size_t max_bytes) {
    const Node* node = members.text(key);
    if (node == nullptr) return std::nullopt;
    if (node->text.size() > max_bytes) {
      diagnostics_.error("invalid-value", node->span, fmt::format("the {} is over {} bytes", key, max_bytes),
                         "shorten it");
    }
    return node->text;
  }

  bool is_stopped(const Members& members) {
    const Node* status = members.text("status");
    if (status == nullptr || status->text == "running") return false;
    if (status->text != "stopped") {
      diagnostics_.error("invalid-value", status->span, "unknown status " + quoted(status->text),
                         suggest(status->text, Keys{"running", "stopped"}));
    }
    return true;
  }

  void refuse_unsupported(const Node* member) {
    if (member == nullptr || (member->children.empty() && trim(member->text).empty())) return;
    diagnostics_.error(
        "unsupported", member->key_span,
        "only a connector, or the pipeline's own expression and mapping processors, take " + quoted(member->key),
        "remove it; ignoring it would change what the pipeline delivers");
  }

  /// A list of names, or text with commas between them.
  std::vector<Mention> read_mentions(const Node& node) {
    std::vector<Mention> mentions;
    if (node.kind == Node::Kind::scalar) {
      for (const std::string& name : split(node.text, ',')) mentions.push_back({std::string(trim(name)), node.span});
    } else if (expect_kind(node, Node::Kind::list, quoted(node.key), diagnostics_)) {
      for (const Node& item : node.children) {
        if (expect_kind(item, Node::Kind::scalar, "a name", diagnostics_)) mentions.push_back({item.text, item.span});
      }
    }
    return mentions;
  }

  std::vector<std::string> read_tables(const Node& node) {
    std::vector<std::string> names;
    for (Mention& table : read_mentions(node)) names.push_back(std::move(table.name));
    if (names.empty())
      diagnostics_.error("invalid-value", node.key_span, "no tables are named", "name one, or remove the key");
    return names;
  }

  std::optional<expr::Compiled> read_condition(const Members& members) {
    const Node* node = members.text("condition");
    if (node == nullptr || trim(node->text).empty()) return std::nullopt;
    version_.warn_if_newer(node, {2, 1}, diagnostics_);
    Result<expr::Template> condition = expr::Template::parse(node->text);
    if (condition.ok()) return std::move(*condition);
    diagnostics_.error("invalid-condition", span_within(*node, condition.error().range),
                       condition.error().within("condition"));
    return std::nullopt;
  }

  std::optional<std::vector<Mention>> read_inputs(const Members& members, std::string_view id, bool allowed) {
    const Node* node = members.find("inputs");
    if (node == nullptr) return std::nullopt;
    if (!allowed) {
      diagnostics_.error("invalid-input", node->key_span,
                         "only a destination or a processor of the pipeline itself takes inputs", "remove them");
      return std::nullopt;
    }
    const std::size_t errors_before = diagnostics_.error_count();
    std::vector<Mention> inputs = read_mentions(*node);
    if (inputs.empty() && diagnostics_.error_count() == errors_before) {
      diagnostics_.error("invalid-input", node->key_span,
                         (id.empty() ? "it" : quoted(id)) + " is not connected: no inputs are named",
                         "connect it to what feeds it; without `inputs` it would read the step above");
    }
    if (diagnostics_.error_count() > errors_before) draft_.complete = false;
    return inputs;
  }

  void warn_of_idle_spellings(const Members& members, const CommonSourceSettings& settings) {
    if (members.find("attributes") != nullptr || (settings.decimal_separator + settings.date_order).empty()) return;
    diagnostics_.warning("no-attributes", members.find("settings")->key_span,
                         "decimalSeparator and dateOrder have no effect, since no column has a type",
                         "declare the columns under `attributes:`");
  }

  static void add_schema_extraction(auto& source) {
    const CommonSourceSettings& settings = source.plan.common;
    if (!settings.extracts_key_schema && !settings.extracts_row_schema) return;
    StepDraft& step = *source.processors.emplace(source.processors.begin());
    step.plan = {{"sdk.schema", source.plan.full_id + ":sdk.schema", "sdk.schema"},
                 avro::make_extraction_step(settings, source.plan.full_id)};
    step.configured = true;
  }

  void read_connector(const Node& node, Ids& taken) {
    const Members members(node, "connector", connector_keys, diagnostics_);
    const Mention id = read_id(node, members, draft_.plan.id + ":", max_component_name_bytes);
    if (id.name == dead_letter_id && draft_.plan.dead_letters.destination) {
      diagnostics_.error("duplicate-id", id.span, "the dead-letter queue has this id", "rename the connector");
    }
    limited_text(members, "name", max_component_name_bytes);
    std::ignore = members.flag("bound");
    const Node* plugin = members.required_text("plugin", name_a_plugin);
    const Node* type = members.required_text("type", "add `type: source` or `type: destination`");

    const auto fill = [&](auto& connector, bool take_inputs) {
      identify(connector, id, draft_.plan.id, taken);
      connector.node = &node;
      connector.inputs = read_inputs(members, id.name, take_inputs);
      connector.configured =
          configure_component(connector.plan, plugin, members.find("settings"), draft_, diagnostics_);
      connector.processors = read_processors(members, connector.plan.full_id, /*take_inputs=*/false);
    };
    if (type != nullptr && type->text == "source") {
      fill(draft_.sources.emplace_back(), false);
      add_schema_extraction(draft_.sources.back());
      return warn_of_idle_spellings(members, draft_.sources.back().plan.common);
    }
    if (type != nullptr && type->text == "destination") return fill(draft_.destinations.emplace_back(), true);
    if (type != nullptr) {
      diagnostics_.error("invalid-value", type->span, "unknown connector type " + quoted(type->text),
                         suggest(type->text, Keys{"source", "destination"}));
    }
    draft_.complete = false;
    read_processors(members, id.name, /*take_inputs=*/false);
  }

  std::vector<StepDraft> read_processors(const Members& parent, std::string_view parent_id, bool take_inputs) {
    std::vector<StepDraft> steps;
    Ids taken;
    for (const Node* node : maps_in(parent, "processors")) {
      const Members members(*node, "processor", processor_keys, diagnostics_);
      StepDraft& step = steps.emplace_back();
      identify(step, read_id(*node, members, "", max_component_name_bytes), parent_id, taken);
      step.node = node;
      step.plan.span = step.span;
      step.plan.condition = read_condition(members);
      if (const Node* tables = members.find("tables")) step.plan.tables = read_tables(*tables);
      step.inputs = read_inputs(members, step.plan.id, take_inputs);
      if (const Node* discard = members.find("discard")) step.discard = read_mentions(*discard);
      step.configured = configure_step(step.plan, members);
      if (!take_inputs && step.plan.plugin == "mapping") {
        diagnostics_.error("unsupported", step.span, "a mapping cannot be a connector's own processor",
                           "move it to the pipeline's `processors`, or give the connector `attributes`");
      } else if (!take_inputs || (step.plan.plugin != "expression" && step.plan.plugin != "mapping" &&
                                  step.plan.plugin != mapping::lookup_plugin)) {
        refuse_unsupported(members.find("attributes"));
      }
    }
    return steps;
  }

  /// Every step runs on all cores, so `workers` counts only as the default of a plugin's `concurrency`.
  bool configure_step(StepPlan& plan, const Members& members) {
    const std::size_t workers = members.count("workers", 1).value_or(1);
    const Node* plugin = processor_plugin(members);
    const Node* settings = members.find("settings");
    if (workers <= 1 || plugin == nullptr || settings == nullptr || settings->find("concurrency") != nullptr ||
        !declares_setting(plugin->text, "concurrency")) {
      return configure_component(plan, plugin, settings, draft_, diagnostics_);
    }
    Node extended = *settings;
    extended.children.push_back(implied_scalar(std::to_string(workers), members.find("workers")->span, "concurrency"));
    return configure_component(plan, plugin, &extended, draft_, diagnostics_);
  }

  const Node* processor_plugin(const Members& members) {
    constexpr Version renamed_in{2, 2};
    const Node* type = members.text("type");
    if (type != nullptr && version_ >= renamed_in) {
      diagnostics_.warning("deprecated-key", type->key_span, "a processor's \"type\" is deprecated", "write `plugin:`");
    }
    const Node* plugin = type != nullptr ? members.text("plugin") : members.required_text("plugin", name_a_plugin);
    version_.warn_if_newer(plugin, renamed_in, diagnostics_);
    return plugin != nullptr ? plugin : type;
  }

  Version version_;
  Diagnostics& diagnostics_;
  PipelineDraft draft_;
};

}  // namespace

std::vector<PipelineDraft> read_document(const Node& document, Diagnostics& diagnostics) {
  if (!expect_kind(document, Node::Kind::map, "a pipeline file", diagnostics)) return {};
  const Members members(document, "top-level", document_keys, diagnostics);
  const std::optional<Version> version = read_version(document, members, diagnostics);
  if (!version) return {};
  std::vector<PipelineDraft> drafts;
  for (const Node& item : version->items_of(members, "pipelines", diagnostics).value_or(std::span<const Node>())) {
    if (!expect_kind(item, Node::Kind::map, "a pipeline", diagnostics)) continue;
    drafts.push_back(PipelineReader(*version, diagnostics).read(item));
  }
  return drafts;
}

}  // namespace penstock
