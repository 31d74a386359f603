#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/mapping/model.hpp"
#include "plugin/plugin_info.hpp"

// Finding things in the tree of a pipeline file, which may be faulty in any way.
namespace penstock::server {

/// Empty if there is no such single value.
std::string text_in(const Node& map, std::string_view key);
/// Of a pipeline, connector or processor; version 1 has it as the key.
std::string id_of(const Node& item);

/// `Tree` is `Node` or `const Node`.
template <class Tree>
std::vector<Tree*> pipelines_in(std::span<Tree> documents) {
  std::vector<Tree*> found;
  for (Tree& document : documents) {
    for (Tree& member : document.children) {
      if (member.key != "pipelines") continue;
      for (Tree& pipeline : member.children) {
        if (pipeline.kind == Node::Kind::map) found.push_back(&pipeline);
      }
    }
  }
  return found;
}

Result<const Node*> find_pipeline(std::span<const Node> documents, std::string_view id);
Result<std::size_t> find_component(const mapping::Model& model, std::string_view id);

/// Those inside field paths too, in the order of the text.
std::vector<mapping::Reference> all_references(const mapping::Formula& formula);

/// The declaration of a component's plugin; empty if there is no such plugin.
PluginInfo plugin_of(const mapping::Component& component);
/// Whether its plugin can tell the columns of real tables.
bool has_tables(const mapping::Component& component);
/// Why no attribute can be created in it, if that is so.
std::optional<std::string> why_closed(const mapping::Component& component);

/// A condition is written in `${ }`, which the editor leaves out.
std::string without_braces(std::string_view condition);
std::string with_braces(std::string_view condition);

std::string_view name_of(mapping::Component::Kind kind);
Result<mapping::Component::Kind> kind_named(std::string_view name);

}  // namespace penstock::server
