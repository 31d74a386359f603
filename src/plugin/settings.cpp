#include "plugin/settings.hpp"

#include <set>

#include "core/text.hpp"

namespace penstock {
namespace {

void collect(const Node& map, const std::string& prefix, std::vector<Setting>& leaves) {
  for (const Node& member : map.children) {
    std::string name = prefix + std::string(trim(member.key));
    if (member.kind == Node::Kind::map) {
      collect(member, name + ".", leaves);
    } else {
      leaves.push_back({std::move(name), &member});
    }
  }
}

}  // namespace

std::vector<Setting> flatten(const Node& settings, Diagnostics& diagnostics) {
  std::vector<Setting> leaves;
  collect(settings, "", leaves);
  std::set<std::string_view> seen;
  for (const Setting& leaf : leaves) {
    if (!seen.insert(leaf.name).second) {
      diagnostics.error("duplicate-key", leaf.node->key_span, "setting " + quoted(leaf.name) + " is given twice",
                        "remove one of them");
    }
  }
  return leaves;
}

}  // namespace penstock
