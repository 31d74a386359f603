#include "server/editor/document.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "plugin/destination.hpp"
#include "plugin/processor.hpp"
#include "plugin/source.hpp"

namespace penstock::server {
namespace {

using Kind = mapping::Component::Kind;

const std::vector<std::string> kind_names{"source", "target",  "expression", "filter",
                                          "split",  "mapping", "lookup",     "other"};

template <class Factory>
PluginInfo describe(std::string_view plugin) {
  const auto known = catalog<Factory>().find(plugin);
  return known == catalog<Factory>().end() ? PluginInfo() : known->second.describe();
}

}  // namespace

std::string text_in(const Node& map, std::string_view key) {
  const Node* member = map.find(key);
  return member == nullptr ? "" : member->text;
}

std::string id_of(const Node& item) { return item.key.empty() ? text_in(item, "id") : item.key; }

Result<const Node*> find_pipeline(std::span<const Node> documents, std::string_view id) {
  for (const Node* pipeline : pipelines_in(documents)) {
    if (id_of(*pipeline) == id) return pipeline;
  }
  return config_error("the file has no pipeline " + quoted(id));
}

Result<std::size_t> find_component(const mapping::Model& model, std::string_view id) {
  if (const std::optional<std::size_t> index = model.find(id)) return *index;
  return config_error("the pipeline has no component " + quoted(id));
}

std::vector<mapping::Reference> all_references(const mapping::Formula& formula) {
  std::vector<mapping::Reference> all = formula.references;
  all.insert(all.end(), formula.path_references.begin(), formula.path_references.end());
  std::ranges::sort(all, {}, [](const mapping::Reference& each) { return each.range.start; });
  return all;
}

PluginInfo plugin_of(const mapping::Component& component) {
  if (component.kind == Kind::source) return describe<SourceFactory>(component.plugin);
  return component.kind == Kind::target ? describe<DestinationFactory>(component.plugin)
                                        : describe<ProcessorFactory>(component.plugin);
}

bool has_tables(const mapping::Component& component) {
  const std::string_view setting = component.kind == Kind::source ? "tables" : "table";
  return (component.kind == Kind::source || component.kind == Kind::target) &&
         std::ranges::count(plugin_of(component).settings, setting, &SettingInfo::name) > 0;
}

std::optional<std::string> why_closed(const mapping::Component& component) {
  if (component.kind == Kind::source && (component.is_bound || has_tables(component)))
    return component.id + " is a captured table, whose columns the database decides";
  if (component.is_bound) return component.id + " is an existing table, whose columns the database decides";
  if (component.lists_attributes()) return std::nullopt;
  return component.id + " has no attributes of its own";
}

std::string without_braces(std::string_view condition) {
  const bool is_whole = condition.starts_with("${") && condition.ends_with('}') && condition.rfind("${") == 0;
  return std::string(is_whole ? condition.substr(2, condition.size() - 3) : condition);
}

std::string with_braces(std::string_view condition) {
  return condition.starts_with("${") ? std::string(condition) : "${" + std::string(condition) + "}";
}

std::string_view name_of(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

Result<Kind> kind_named(std::string_view name) {
  const auto known = std::ranges::find(kind_names, name);
  if (known == kind_names.end()) return config_error("unknown kind " + quoted(name), suggest(name, kind_names));
  return static_cast<Kind>(known - kind_names.begin());
}

}  // namespace penstock::server
