#include "server/secret_keeper.hpp"

#include <algorithm>
#include <map>

#include "core/secrets.hpp"
#include "core/text.hpp"
#include "pipeline/yaml_layout.hpp"
#include "pipeline/yaml_printer.hpp"
#include "server/recent_texts.hpp"
#include "server/survey.hpp"

namespace penstock::server {
namespace {

/// Bytes of a text, from the first up to the second.
using Extent = std::pair<std::size_t, std::size_t>;
using Replacements = std::map<Extent, std::string>;

std::string replaced(const std::string& text, const Replacements& replacements) {
  std::string result;
  std::size_t done = 0;
  for (const auto& [extent, replacement] : replacements) {
    result.append(text, done, extent.first - done).append(replacement);
    done = extent.second;
  }
  return result.append(text, done);
}

std::string masked_as(std::string_view setting, const std::string& text) {
  return without_secrets(setting, text).value_or(text);
}

std::string masked_comment(const std::string& comment) {
  if (has_secret_key(comment)) return comment.substr(0, comment.find(':') + 1) + " " + std::string(secret_mask);
  return masked_as("url", masked_as("connection", comment));
}

/// A valid text, and where its secrets stand.
class SecretMap {
 public:
  /// A scalar with a secret in it. Through aliases it may have several uses.
  struct Secret {
    std::string masked;
    std::string emptied;
    std::vector<const Survey::Entry*> uses;
  };

  SecretMap(const std::string& text, const std::vector<Node>& documents) : text_(text), survey_(documents) {
    for (const yaml::Part& document : yaml::find_parts(text)) add_scalars(document);
    for (const Survey::Entry& entry : survey_.entries()) {
      const std::string& value = entry.node->text;
      const std::optional<std::string> masked = without_secrets(entry.name, value);
      const std::optional<Extent> extent = masked ? extent_of(*entry.node) : std::nullopt;
      if (extent && secrets_[*extent].masked != secret_mask)
        secrets_[*extent] = {*masked, *without_secrets(entry.name, value, "")};
    }
    for (const Survey::Entry& entry : survey_.entries()) {
      const auto secret = secrets_.find(extent_of(*entry.node).value_or(Extent()));
      if (secret != secrets_.end()) secret->second.uses.push_back(&entry);
    }
  }

  [[nodiscard]] const std::map<Extent, Secret>& secrets() const { return secrets_; }
  [[nodiscard]] std::string slice(Extent extent) const {
    return text_.substr(extent.first, extent.second - extent.first);
  }

  /// Each without its `#`.
  [[nodiscard]] std::vector<Extent> comments() const {
    std::vector<Extent> found;
    auto scalar = scalars_.begin();
    for (std::size_t at = 0; (at = text_.find('#', at)) != npos; ++at) {
      while (scalar != scalars_.end() && scalar->second.second <= at) ++scalar;
      if ((scalar != scalars_.end() && scalar->second.first <= at) || (at > 0 && !is_space(text_[at - 1]))) continue;
      const auto in_key = keys_.upper_bound(at);
      if (in_key != keys_.end() && in_key->second <= at) continue;
      at = found.emplace_back(at + 1, std::min(text_.find_first_of("\r\n", at), text_.size())).second;
    }
    return found;
  }

 private:
  void add_scalars(const yaml::Part& part) {
    if (part.key_end > part.key_start) keys_[part.key_end] = part.key_start;
    for (const yaml::Part& child : part.children) add_scalars(child);
    if (part.form != yaml::Part::Form::scalar) return;
    std::size_t start = part.start;
    while (start < part.end && (text_[start] == '&' || text_[start] == '!'))  // An anchor or a tag.
      start = yaml::skip_blanks(text_, text_.find_first_of(" \t\r\n", start));
    if (start < part.end) scalars_[{part.line, part.column}] = {start, part.end};
  }

  [[nodiscard]] std::optional<Extent> extent_of(const Node& node) const {
    const auto found = scalars_.find({node.span.line, node.span.column});
    return node.kind == Node::Kind::scalar && found != scalars_.end() ? std::optional(found->second) : std::nullopt;
  }

  const std::string& text_;
  Survey survey_;
  std::map<std::pair<std::size_t, std::size_t>, Extent> scalars_;  // By line and column.
  std::map<std::size_t, std::size_t> keys_;                        // Their starts, by their ends.
  std::map<Extent, Secret> secrets_;
};

/// With no tree to go by, this hides all that may be a secret, and the lines that may continue one.
std::string mask_lines(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  std::size_t secret_indent = npos;
  for (std::string& line : lines) {
    const std::size_t indent = line.find_first_not_of(" \t\r");
    if (indent == npos) continue;
    if (indent > secret_indent) {
      line = line.substr(0, indent) + std::string(secret_mask);
      continue;
    }
    secret_indent = has_secret_key(line) ? line.find_first_not_of(" \t-") : npos;
    line = line[indent] == '#' ? line.substr(0, indent + 1) + masked_comment(line.substr(indent + 1))
                               : redact(masked_as("connection", line));
  }
  return join(lines, "\n");
}

/// Finds the stored secret that a mask stands for.
class StoredSecrets {
 public:
  StoredSecrets() = default;
  explicit StoredSecrets(const SecretMap& stored) {
    for (const auto& [extent, secret] : stored.secrets()) {
      const Known known{stored.slice(extent), secret.uses.front()->node->text};
      for (const Survey::Entry* use : secret.uses) {
        const std::string key = use->use_of(secret.masked);
        by_component_[key + use->owner->full_id].push_back(known);
        by_use_[key].emplace(known.value, known);
      }
    }
    for (const Extent& extent : stored.comments()) {
      const std::string comment = stored.slice(extent);
      if (const std::string masked = masked_comment(comment); masked != comment) comments_[masked].push_back(comment);
    }
  }

  struct Known {
    std::string written;
    std::string value;
  };

  /// That of the same component or, as after a renaming, the only one that was used in this way.
  std::optional<Known> take(const SecretMap::Secret& mask) {
    const std::string key = mask.uses.front()->use_of(mask.masked);
    std::optional<Known> known = take_next(by_component_[key + mask.uses.front()->owner->full_id]);
    if (!known && by_use_[key].size() == 1) known = by_use_[key].begin()->second;
    const auto is_as_before = [&](auto* use) { return by_use_[use->use_of(mask.masked)].contains(known->value); };
    return known && std::ranges::all_of(mask.uses, is_as_before) ? known : std::nullopt;
  }

  std::optional<std::string> take_comment(const std::string& masked) { return take_next(comments_[masked]); }

 private:
  template <class T>
  static std::optional<T> take_next(std::deque<T>& queue) {
    if (queue.empty()) return std::nullopt;
    std::optional<T> next = std::move(queue.front());
    queue.pop_front();
    return next;
  }

  std::map<std::string, std::deque<Known>> by_component_;
  std::map<std::string, std::map<std::string, Known>> by_use_;
  std::map<std::string, std::deque<std::string>> comments_;
};

bool has_same_values(const std::vector<Node>& left, const std::vector<Node>& right) {
  return std::ranges::equal(left, right, [](const Node& one, const Node& other) {
    return one.key == other.key && one.text == other.text && has_same_values(one.children, other.children);
  });
}

/// Whether a scalar that is written so has the same value at any depth, and between brackets too.
bool reads_alike_anywhere(std::string_view written) {
  const bool is_quoted = written.starts_with('"') || written.starts_with('\'');
  return written.find_first_of(is_quoted ? "\r\n" : "\r\n,[]{}?|>") == npos;
}

struct Masking {
  std::string masked;
  StoredSecrets secrets;
  bool is_broken = false;
};

Masking make_masking(const std::string& text) {
  const ParsedText parsed = parse_text(text);
  if (parsed.error) return {.masked = mask_lines(text), .is_broken = true};
  const SecretMap map(text, parsed.documents);
  Replacements masks;
  for (const auto& [extent, secret] : map.secrets()) masks[extent] = yaml::print_scalar(secret.masked, true);
  for (const Extent& extent : map.comments()) masks[extent] = masked_comment(map.slice(extent));
  return {replaced(text, masks), StoredSecrets(map)};
}

std::shared_ptr<const Masking> masking_of(const std::string& text) {
  static RecentTexts<Masking> recent(make_masking);
  return recent.get(text);
}

}  // namespace

std::string mask_secrets(const std::string& text) { return masking_of(text)->masked; }

Result<RestoredText> restore_secrets(const std::string& stored_text, const std::string& edited_masked_text) {
  if (edited_masked_text.find(secret_mask) == npos) return RestoredText{edited_masked_text};
  const std::shared_ptr<const Masking> stored = masking_of(stored_text);
  if (edited_masked_text == stored->masked) return RestoredText{stored_text};
  const ParsedText edited = parse_text(edited_masked_text);
  if (edited.error && stored->masked == stored_text) return RestoredText{edited_masked_text};
  if (edited.error) return edited.error->within("the file has secrets, so it must stay valid YAML");
  if (stored->masked != stored_text && stored->is_broken) {
    return config_error("the secrets of a file that is not valid YAML cannot be kept",
                        "enter each again in place of its ***, or mend the file on disk");
  }

  StoredSecrets secrets = stored->secrets;
  const SecretMap masks(edited_masked_text, edited.documents);
  RestoredText restored;
  Replacements as_written;
  Replacements as_printed;
  bool is_sure = true;
  for (const auto& [extent, mask] : masks.secrets()) {
    if (mask.uses.front()->node->text != mask.masked) continue;  // A new secret.
    const std::optional<StoredSecrets::Known> known = secrets.take(mask);
    as_printed[extent] = yaml::print_scalar(known ? known->value : mask.emptied, true);
    as_written[extent] = known ? known->written : as_printed[extent];
    is_sure = is_sure && reads_alike_anywhere(as_written[extent]);
    if (!known) restored.dropped.push_back(mask.uses.front()->describe());
  }
  for (const Extent& extent : masks.comments()) {
    if (const auto comment = secrets.take_comment(masks.slice(extent))) as_written[extent] = *comment;
  }
  restored.text = replaced(edited_masked_text, as_written);
  if (is_sure) return restored;
  // The old spelling keeps the diff small, but may mean something else where it now stands.
  const std::string printed = replaced(edited_masked_text, as_printed);
  const ParsedText written = parse_text(restored.text);
  if (written.error || !has_same_values(written.documents, parse_text(printed).documents)) {
    as_printed.merge(as_written);
    restored.text = replaced(edited_masked_text, as_printed);
  }
  return restored;
}

}  // namespace penstock::server
