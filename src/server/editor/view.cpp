#include "server/editor/view.hpp"

#include <algorithm>
#include <set>

#include "core/json_text.hpp"
#include "core/text.hpp"
#include "server/editor/document.hpp"
#include "server/editor/locator.hpp"

namespace penstock::server {
namespace {

using mapping::Component;
using mapping::Model;

std::string flat_text(const Node* node) {
  if (node == nullptr || node->kind != Node::Kind::list) return node == nullptr ? "" : node->text;
  std::vector<std::string> items;
  std::ranges::transform(node->children, std::back_inserter(items), &Node::text);
  return join(items, ", ");
}

std::string settings_json(const Node* settings) {
  Diagnostics reported_elsewhere;
  if (settings == nullptr || settings->kind != Node::Kind::map) return "[]";
  return json_array(flatten(*settings, reported_elsewhere), [](const Setting& setting) {
    return JsonObject().text("name", setting.name).text("value", flat_text(setting.node)).str();
  });
}

std::string attribute_json(const Model& model, const Component& component, const mapping::Attribute& attribute) {
  std::set<mapping::AttributeId> reads;
  for (const mapping::Formula& formula : attribute.formulas) {
    for (const mapping::Reference& reference : all_references(formula)) reads.insert(reference.attribute);
  }
  const auto read_json = [&](mapping::AttributeId read) {
    return "[" + json_string(model.components()[read.component].id) + "," + json_string(model.at(read).name) + "]";
  };
  return JsonObject()
      .text("name", attribute.name)
      .text("type", text_in(*attribute.node, "type"))
      .text("derivedType", sql_name(attribute.type))
      .flag("key", attribute.is_key)
      .flag("notNull", attribute.not_null || attribute.is_key)
      .flag("active", attribute.is_active)
      .flag("insert", attribute.is_inserted)
      .flag("update", attribute.is_updated)
      .text("description", text_in(*attribute.node, "description"))
      .text("default", text_in(*attribute.node, "default"))
      .json("expressions",
            json_array(attribute.formulas, [](const auto& formula) { return json_string(formula.text); }))
      .text("reference", mapping::reference_to(component.id, attribute.name))
      .json("reads", json_array(reads, read_json))
      .str();
}

std::string output_json(const mapping::Output& output) {
  return JsonObject()
      .text("name", output.name)
      .json("condition", output.condition ? json_string(without_braces(output.condition->text)) : "null")
      .flag("isDiscarded", output.is_discarded)
      .str();
}

std::string component_json(const Model& model, const Component& component) {
  const auto id_json = [&](std::size_t index) { return json_string(model.components()[index].id); };
  const auto input_json = [&](const mapping::Input& input) {
    return JsonObject()
        .json("component", id_json(input.component))
        .text("output", input.output)
        .text("name", input.name)
        .str();
  };
  std::vector<std::size_t> scope = model.scope_of(static_cast<std::size_t>(&component - model.components().data()));
  std::erase_if(scope, [&](std::size_t index) { return model.components()[index].attributes.empty(); });
  const Node* own = component.node->find("processors");
  return JsonObject()
      .text("id", component.id)
      .text("kind", name_of(component.kind))
      .text("plugin", component.plugin)
      .json("settings", settings_json(component.node->find("settings")))
      .text("condition", text_in(*component.node, "condition"))
      .text("tables", flat_text(component.node->find("tables")))
      .json("ownProcessors", own == nullptr
                                 ? "[]"
                                 : json_array(own->children, [](const Node& each) { return json_string(id_of(each)); }))
      .json("inputs", json_array(component.inputs, input_json))
      .json("outputs", json_array(component.outputs, output_json))
      .json("attributes",
            json_array(component.attributes, [&](const auto& each) { return attribute_json(model, component, each); }))
      .flag("isBound", component.is_bound)
      .flag("canReadTables", has_tables(component))
      .text("cannotCreate", why_closed(component))
      .json("scope", json_array(scope, id_json))
      .str();
}

}  // namespace

std::string pipelines_json(std::span<const Node> documents) {
  return json_array(pipelines_in(documents), [](const Node* pipeline) {
    const Model model(*pipeline);
    return JsonObject()
        .text("id", id_of(*pipeline))
        .text("name", text_in(*pipeline, "name"))
        .text("description", text_in(*pipeline, "description"))
        .flag("isStopped", text_in(*pipeline, "status") == "stopped")
        .json("components",
              json_array(model.components(), [&](const Component& each) { return component_json(model, each); }))
        .str();
  });
}

std::string problems_json(const Diagnostics& diagnostics, std::span<const Node> documents) {
  Locator locator(documents);
  return json_array(diagnostics.sorted(), [&](const Diagnostic& diagnostic) {
    const bool is_here = !documents.empty() && diagnostic.span.file &&
                         diagnostic.span.file->name() == documents.front().span.file->name();
    Location location = is_here ? locator.locate(diagnostic.span) : Location();
    // A key that is absent has no place, and that of its attribute may also be the first key's.
    if (location.attribute && diagnostic.code == "missing-name") location.cell = "name";
    if (location.attribute && diagnostic.code == "missing-type") location.cell = "type";
    return diagnostic_json(diagnostic)
        .text("pipeline", location.pipeline)
        .text("component", location.component)
        .json("attribute", location.attribute ? std::to_string(*location.attribute) : "null")
        .text("cell", location.cell)
        .str();
  });
}

}  // namespace penstock::server
