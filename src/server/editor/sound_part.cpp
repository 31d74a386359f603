#include "server/editor/sound_part.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "pipeline/load.hpp"
#include "pipeline/yaml_printer.hpp"
#include "pipeline/yaml_tree.hpp"
#include "server/editor/diagram.hpp"
#include "server/editor/document.hpp"
#include "server/editor/locator.hpp"

namespace penstock::server {
namespace {

using namespace yaml;
using mapping::Component;

/// Reads every output, so that none counts as lost.
constexpr std::string_view sink_id = "penstock:preview";

/// A document with this pipeline alone.
Node without(const Node& pipeline, const std::set<std::string>& faulty) {
  Node copy = pipeline;
  Diagram diagram(pipeline, copy);
  diagram.pin_inputs();
  Node outputs = make_list();
  for (const Component& component : diagram.model().components()) {
    for (const mapping::Output& output : component.outputs) {
      if (!faulty.contains(component.id))
        outputs.children.push_back(make_scalar(component.id + (output.name.empty() ? "" : "." + output.name)));
    }
  }
  const bool is_keyed = !pipeline.key.empty();
  Node sink =
      make_map({{"type", make_scalar("destination")}, {"plugin", make_scalar("log")}, {"inputs", std::move(outputs)}});
  is_keyed ? void(sink.key = sink_id) : void(set_member(sink, "id", make_scalar(std::string(sink_id))));
  remove_member(copy, "dead-letter-queue");
  for (const std::string_view key : {"connectors", "processors"}) {
    if (Node* list = find_member(copy, key))
      std::erase_if(list->children, [&](const Node& each) { return faulty.contains(id_of(each)); });
  }
  find_member(copy, "connectors")->children.push_back(std::move(sink));
  Node all = is_keyed ? make_map() : make_list();
  all.children.push_back(std::move(copy));
  return make_map({{"version", make_scalar(is_keyed ? "1.1" : "2.2")}, {"pipelines", std::move(all)}});
}

void add_with_readers(const mapping::Model& model, std::size_t component, std::set<std::string>& faulty) {
  if (!faulty.insert(model.components()[component].id).second) return;
  for (std::size_t reader = 0; reader < model.components().size(); ++reader) {
    if (std::ranges::count(model.components()[reader].inputs, component, &mapping::Input::component) > 0)
      add_with_readers(model, reader, faulty);
  }
}

SoundPart describe(PipelinePlan plan, const Node& pipeline, bool is_whole) {
  SoundPart part{.is_whole = is_whole};
  const Node* connectors = pipeline.find("connectors");
  for (const SourcePlan& source : plan.sources) {
    const auto written = std::ranges::find(connectors->children, source.id, id_of);
    const Node* settings = written == connectors->children.end() ? nullptr : written->find("settings");
    part.reading += source.id + " " + source.plugin + " " + (settings == nullptr ? "" : print_flow(*settings)) + "\n";
    const Node* tables = settings == nullptr ? nullptr : settings->find("tables");
    const std::string table = tables == nullptr              ? ""
                              : tables->children.size() == 1 ? tables->children[0].text
                                                             : tables->text;
    if (!table.empty() && table.find_first_of("*,") == std::string::npos)
      part.tables[source.id] = table.substr(table.rfind('.') + 1);
  }
  part.plan = std::make_shared<const PipelinePlan>(std::move(plan));
  return part;
}

}  // namespace

Result<SoundPart> load_sound_part(const Revision& revision, const std::string& id) {
  PENSTOCK_TRY(revision.permission());
  const std::vector<Node>& documents = revision.documents();
  const Node& pipeline = *PENSTOCK_TRY(find_pipeline(documents, id));
  if (const auto whole = std::ranges::find(revision.plans(), id, &PipelinePlan::id); whole != revision.plans().end())
    return describe(*whole, pipeline, /*is_whole=*/true);
  const mapping::Model model(pipeline);
  std::set<std::string> faulty;
  std::optional<Error> reason;
  Locator locator(documents);
  for (std::size_t index = 0; index < model.components().size(); ++index) {
    const Component& each = model.components()[index];
    if (each.kind != Component::Kind::source && each.inputs.empty()) add_with_readers(model, index, faulty);
  }
  const auto is_sound_source = [&](const Component& each) {
    return each.kind == Component::Kind::source && !faulty.contains(each.id);
  };
  while (std::ranges::any_of(model.components(), is_sound_source)) {
    Diagnostics diagnostics;
    std::vector<PipelinePlan> plans = load_pipeline_document(without(pipeline, faulty), diagnostics);
    if (!plans.empty()) {
      plans.front().destinations.pop_back();
      return describe(std::move(plans.front()), pipeline, faulty.empty());
    }
    const std::size_t known = faulty.size();
    for (const Diagnostic& problem : diagnostics.sorted()) {
      if (problem.severity != Diagnostic::Severity::error) continue;
      if (!reason) reason = config_error(problem.message, problem.remedy);
      if (const auto index = model.find(locator.locate(problem.span).component.value_or("")))
        add_with_readers(model, *index, faulty);
    }
    if (faulty.size() == known) break;
  }
  return reason.value_or(config_error("there is nothing to preview yet", "add a source"));
}

}  // namespace penstock::server
