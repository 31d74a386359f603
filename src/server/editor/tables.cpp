#include "server/editor/tables.hpp"

#include <future>

#include "pipeline/configure.hpp"
#include "pipeline/environment.hpp"
#include "pipeline/yaml_tree.hpp"
#include "server/editor/document.hpp"

namespace penstock::server {
namespace {

using OpenCatalog = std::function<Result<std::unique_ptr<TableCatalog>>(const Context&)>;

constexpr std::chrono::seconds patience{10};

template <class Plan>
Result<OpenCatalog> configure(const Node& connector, std::string_view table_setting) {
  Node settings = connector.find("settings") != nullptr ? *connector.find("settings") : Node();
  yaml::set_setting(settings, table_setting, "any");  // It is required, and may be what the user is about to choose.
  Plan plan;
  Diagnostics diagnostics;
  PipelineDraft alone;
  if (configure_component(plan, connector.find("plugin"), &settings, alone, diagnostics))
    return plan.factory.open_catalog;
  const std::vector<Diagnostic> problems = diagnostics.sorted();
  const auto first = std::ranges::find(problems, Diagnostic::Severity::error, &Diagnostic::severity);
  return config_error(first->message, first->remedy);
}

Result<OpenCatalog> find_catalog(const Revision& revision, const std::string& pipeline, const std::string& id) {
  PENSTOCK_TRY(revision.permission());
  Diagnostics reported_elsewhere;
  std::vector<Node> documents = revision.documents();
  for (Node& document : documents) expand_environment(document, reported_elsewhere);
  const mapping::Model model(*PENSTOCK_TRY(find_pipeline(documents, pipeline)));
  const mapping::Component& connector = model.components()[PENSTOCK_TRY(find_component(model, id))];
  OpenCatalog open;
  if (has_tables(connector)) {
    open = PENSTOCK_TRY(connector.kind == mapping::Component::Kind::source
                            ? configure<SourcePlan>(*connector.node, "tables")
                            : configure<DestinationPlan>(*connector.node, "table"));
  }
  if (!open) return config_error(id + " has no tables to read");
  return open;
}

template <class T>
Result<T> ask(const OpenCatalog& open, const std::string& id, const std::function<Result<T>(TableCatalog&)>& question) {
  const std::unique_ptr<StateStore> state = PENSTOCK_TRY(open_state_in_memory());
  StopSignal stop;
  auto answer = std::async(std::launch::async, [&]() -> Result<T> {
    return question(*PENSTOCK_TRY(
        open({.id = id, .state = *state, .state_owner = id, .stop = stop, .once = true, .is_sample = true})));
  });
  answer.wait_for(patience);
  stop.raise();
  Result<T> result = answer.get();
  return result.ok() ? std::move(result) : config_error(id + ": " + result.error().message, result.error().remedy);
}

}  // namespace

Result<std::vector<std::string>> list_tables(const Revision& revision, const std::string& pipeline,
                                             const std::string& connector) {
  return ask<std::vector<std::string>>(PENSTOCK_TRY(find_catalog(revision, pipeline, connector)), connector,
                                       &TableCatalog::list);
}

Result<TableSchema> describe_table(const Revision& revision, const std::string& pipeline, const std::string& connector,
                                   const std::string& table) {
  return ask<TableSchema>(PENSTOCK_TRY(find_catalog(revision, pipeline, connector)), connector,
                          [&](TableCatalog& catalog) { return catalog.describe(table); });
}

}  // namespace penstock::server
