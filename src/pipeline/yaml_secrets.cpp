#include "pipeline/yaml_secrets.hpp"

#include <algorithm>

#include "core/secrets.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

/// The key above counts too, since `api: {key: x}` is the setting `api.key`.
void register_below(const Node& node, std::string_view key_above, bool in_secret_list) {
  constexpr std::size_t longest_telling_name = 32;
  const bool is_secret = in_secret_list || names_a_secret(node.key) ||
                         (!node.key.empty() && names_a_secret(std::string(key_above) + "." + node.key));
  if (is_secret) register_secret(node.text);
  register_url_passwords(node.text);
  const std::string_view ending =
      std::string_view(node.key).substr(node.key.size() - std::min(node.key.size(), longest_telling_name));
  for (const Node& child : node.children) register_below(child, ending, is_secret && node.kind == Node::Kind::list);
}

/// A tab counts as deeper than any key.
std::size_t indentation(std::string_view line) {
  const std::size_t spaces = line.find_first_not_of(' ');
  return spaces != std::string_view::npos && line[spaces] != '\t' ? spaces : std::string_view::npos;
}

}  // namespace

void register_secrets_in(const Node& tree) { register_below(tree, {}, false); }

void register_continued_secret(const Node& key, std::size_t last_line) {
  if (last_line <= key.span.line || !names_a_secret(key.text)) return;
  for (std::size_t line = key.span.line + 1; line <= last_line; ++line) register_secret(key.span.file->line(line));
}

void register_possible_secret(const SourceFile& file, std::size_t line) {
  // The line's own indentation may be what is wrong, so the search starts from the line above.
  std::size_t depth = std::string_view::npos;
  for (std::size_t above = line - 1; above > 0; --above) {
    const std::string_view text = file.line(above);
    if (indentation(text) >= depth) continue;
    depth = indentation(text);
    if (depth < indentation(file.line(line)) && has_secret_key(text)) return register_secret(file.line(line));
  }
}

}  // namespace penstock
