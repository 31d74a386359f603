#include "pipeline/version.hpp"

#include <fmt/core.h>

#include "core/number.hpp"
#include "core/text.hpp"

namespace penstock {

std::string Version::text() const { return fmt::format("{}.{}", major, minor); }

std::optional<std::span<const Node>> Version::items_of(const Members& parent, std::string_view key,
                                                       Diagnostics& diagnostics) const {
  const Node* node = parent.find(key);
  if (node == nullptr) return std::span<const Node>();
  const bool keyed = major == 1;
  if (node->kind == (keyed ? Node::Kind::map : Node::Kind::list)) return node->children;
  diagnostics.error("wrong-type", node->key_span,
                    fmt::format("in version {}, {} must be a {}", text(), quoted(key), keyed ? "map" : "list"),
                    keyed ? "key each item by its id, or write `version: \"2.2\"`" : "start each item with `- id:`");
  return std::nullopt;
}

void Version::warn_if_newer(const Node* member, Version since, Diagnostics& diagnostics) const {
  if (member == nullptr || *this >= since) return;
  diagnostics.warning(
      "newer-key", member->key_span,
      fmt::format("{} came with version {}, but this file says {}", quoted(member->key), since.text(), text()),
      "raise the version");
}

std::optional<Version> read_version(const Node& document, const Members& members, Diagnostics& diagnostics) {
  const Node* node = members.text("version");
  if (node == nullptr) {
    diagnostics.warning("missing-version", document.span, "no version is given, so 2.2 is assumed",
                        "add `version: \"2.2\"`");
    return Version();
  }
  const std::vector<std::string> parts = split(trim(node->text), '.');
  if (parts[0] != "1" && parts[0] != "2") {
    diagnostics.error("unknown-version", node->span, "unknown version " + quoted(node->text),
                      "use one of: 1.0, 1.1, 2.0, 2.1, 2.2");
    return std::nullopt;
  }
  const Version newest = parts[0] == "1" ? Version{1, 1} : Version{2, 2};
  const std::optional<unsigned> minor = parts.size() > 1 ? parse_number<unsigned>(parts[1]) : std::nullopt;
  if (minor && *minor <= newest.minor) return Version{newest.major, *minor};
  diagnostics.warning("unknown-version", node->span,
                      fmt::format("unknown version {} is read as {}", quoted(node->text), newest.text()));
  return newest;
}

}  // namespace penstock
