#include "pipeline/yaml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>
#include <unordered_map>
#include <unordered_set>

#include "core/file.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "pipeline/yaml_events.hpp"
#include "pipeline/yaml_secrets.hpp"

namespace penstock {
namespace {

using yaml::Event;
using yaml::Parser;

constexpr std::string_view raise_file_limit = "raise limits.pipeline-file-bytes to accept it";

std::string_view text_of(const yaml_char_t* text) { return text == nullptr ? "" : reinterpret_cast<const char*>(text); }

/// What a copy of a tree would cost.
struct Extent {
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

Extent measure(const Node& node) {
  constexpr std::size_t bytes_per_node = 16;
  Extent extent{bytes_per_node + node.key.size() + node.text.size(), 0};
  for (const Node& child : node.children) {
    const Extent inner = measure(child);
    extent = {extent.bytes + inner.bytes, std::max(extent.depth, inner.depth + 1)};
  }
  return extent;
}

/// Whether a small map has neither a repeated key nor a `<<`. False for a large one, which takes hashing to tell.
bool is_plainly_settled(std::span<const Node> members) {
  constexpr std::size_t most_compared = 16;
  if (members.size() > most_compared) return false;
  return std::ranges::all_of(members, [&](const Node& member) {
    return member.key != "<<" && &*std::ranges::find(members, member.key, &Node::key) == &member;
  });
}

/// Builds trees from the parser's events. A method that gives false has reported why the file cannot be read on.
class TreeBuilder {
 public:
  TreeBuilder(std::shared_ptr<const SourceFile> file, Diagnostics& diagnostics)
      : file_(std::move(file)), diagnostics_(diagnostics) {}

  bool take(const Event& event) {
    switch (event.type) {
      case YAML_SCALAR_EVENT: return add_scalar(event);
      case YAML_ALIAS_EVENT: return add_alias(event);
      case YAML_SEQUENCE_START_EVENT: return open(Node::Kind::list, event, event.data.sequence_start.anchor);
      case YAML_MAPPING_START_EVENT: return open(Node::Kind::map, event, event.data.mapping_start.anchor);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT: return close();
      default: return true;
    }
  }

  std::vector<Node> documents() && { return std::move(documents_); }

 private:
  struct Collection {
    Node node;
    std::string anchor;
    std::optional<Node> key;  ///< Of the member whose value comes next.
  };

  [[nodiscard]] Span span_of(const Event& event) const {
    const yaml_mark_t start = event.start_mark;
    const std::size_t length = event.end_mark.line == start.line ? event.end_mark.column - start.column : 1;
    return {file_, start.line + 1, start.column + 1, length};
  }

  bool refuse(std::string_view code, const Span& span, std::string_view message, std::string_view remedy) {
    diagnostics_.error(code, span, message, remedy);
    return false;
  }

  bool fits_nesting(std::size_t more_levels, const Span& span) {
    return open_.size() + more_levels <= limits().nesting ||
           refuse("too-deep", span, "the nesting is over the limit of " + describe_count(limits().nesting, "level"),
                  "raise limits.nesting to accept it");
  }

  /// Anchors and aliases make copies, so a few lines could otherwise fill the memory.
  bool afford_copy(const Extent& extent, const Span& span) {
    copied_bytes_ += extent.bytes;
    return copied_bytes_ <= limits().pipeline_file_bytes ||
           refuse("too-large", span, "aliases expand to over " + describe_bytes(limits().pipeline_file_bytes),
                  raise_file_limit);
  }

  bool add_scalar(const Event& event) {
    const auto& scalar = event.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool is_quoted = scalar.style != YAML_PLAIN_SCALAR_STYLE || text_of(scalar.tag) == YAML_STR_TAG;
    const bool is_null =
        !is_quoted && (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
    const bool is_key = !open_.empty() && open_.back().node.kind == Node::Kind::map && !open_.back().key;
    Node node{.is_quoted = is_quoted, .span = span_of(event)};
    if (is_key || !is_null) {
      node.kind = Node::Kind::scalar;
      node.text = text;
    }
    if (!open_.empty() && open_.back().key) {
      const std::size_t last_line = event.end_mark.line + (event.end_mark.column > 0 ? 1 : 0);
      register_continued_secret(*open_.back().key, last_line);
    }
    return add(std::move(node), text_of(scalar.anchor));
  }

  bool add_alias(const Event& event) {
    const std::string name(text_of(event.data.alias.anchor));
    const Span span = span_of(event);
    const auto anchored = anchors_.find(name);
    if (anchored == anchors_.end()) {
      // The name is left out: it may be a password that starts with a star.
      register_possible_secret(*file_, span.line);
      return refuse("yaml-syntax", span, "this alias names no finished anchor above it",
                    "define the anchor first with `&name`, or quote a value that starts with `*`");
    }
    const Extent extent = measure(anchored->second);
    return fits_nesting(extent.depth, span) && afford_copy(extent, span) && add(Node(anchored->second), {});
  }

  bool open(Node::Kind kind, const Event& event, const yaml_char_t* anchor) {
    if (!fits_nesting(1, span_of(event))) return false;
    open_.push_back({{.kind = kind, .span = span_of(event)}, std::string(text_of(anchor))});
    return true;
  }

  bool close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.kind == Node::Kind::map && !is_plainly_settled(closed.node.children)) settle_members(closed.node);
    return add(std::move(closed.node), closed.anchor);
  }

  bool add(Node&& node, std::string_view anchor) {
    if (!anchor.empty()) {
      if (!afford_copy(measure(node), node.span)) return false;
      anchors_.insert_or_assign(std::string(anchor), node);
    }
    if (open_.empty()) {
      anchors_.clear();
      register_secrets_in(node);
      if (node.kind != Node::Kind::null) documents_.push_back(std::move(node));
      return true;
    }
    Collection& parent = open_.back();
    if (parent.node.kind == Node::Kind::map && !parent.key) {
      if (node.kind != Node::Kind::scalar) {
        return refuse("yaml-syntax", node.span, "a key must be a single value", "quote a value that starts with `{{`");
      }
      parent.key = std::move(node);
      return true;
    }
    if (parent.key) {
      node.key = std::move(parent.key->text);
      node.key_span = std::move(parent.key->span);
      parent.key.reset();
    }
    constexpr std::size_t usual_members = 4;
    if (parent.node.children.empty()) parent.node.children.reserve(usual_members);
    parent.node.children.push_back(std::move(node));
    return true;
  }

  /// Drops repeated keys and resolves `<<`. The map's own members win, and then those that were merged first.
  void settle_members(Node& map) {
    std::unordered_set<std::string> keys;
    std::vector<Node> own;
    for (Node& member : map.children) {
      if (member.key == "<<" || keys.insert(member.key).second) {
        own.push_back(std::move(member));
      } else {
        register_secrets_in(member);
        diagnostics_.error("duplicate-key", member.key_span, "key " + quoted(member.key) + " is given twice",
                           "remove one of them");
      }
    }
    map.children.clear();
    for (Node& member : own) {
      if (member.key != "<<") {
        map.children.push_back(std::move(member));
        continue;
      }
      for (Node& merged : member.kind == Node::Kind::list ? std::span(member.children) : std::span(&member, 1)) {
        if (merged.kind != Node::Kind::map) {
          diagnostics_.error("wrong-type", member.key_span, "`<<` merges only maps", "write `<<: *anchor`");
          continue;
        }
        for (Node& inherited : merged.children) {
          if (keys.insert(inherited.key).second) map.children.push_back(std::move(inherited));
        }
      }
    }
  }

  std::shared_ptr<const SourceFile> file_;
  Diagnostics& diagnostics_;
  std::vector<Collection> open_;
  std::unordered_map<std::string, Node> anchors_;
  std::size_t copied_bytes_ = 0;
  std::vector<Node> documents_;
};

void report_syntax_error(const Parser& parser, std::string_view text, const std::shared_ptr<const SourceFile>& file,
                         Diagnostics& diagnostics) {
  if (parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
  Span span{file, parser.problem_mark.line + 1, parser.problem_mark.column + 1, 1};
  std::string remedy = "check the indentation, and quote a value that holds `: `, `{` or `[`";
  if (parser.error == YAML_READER_ERROR) {
    const std::string_view before = text.substr(0, parser.problem_offset);
    span.line = static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1;
    span.column = before.size() - (before.rfind('\n') + 1) + 1;
    remedy = "save the file as UTF-8 text";
  } else if (const std::string_view line = file->line(span.line);
             line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    remedy = "indent with spaces; YAML allows no tabs there";
  }
  std::string message = std::string("invalid YAML: ") + parser.problem;
  if (parser.context != nullptr)
    message += fmt::format(" ({} on line {})", parser.context, parser.context_mark.line + 1);
  register_possible_secret(*file, span.line);
  diagnostics.error("yaml-syntax", span, message, remedy);
}

}  // namespace

std::shared_ptr<const SourceFile> read_source_file(const std::string& path, Diagnostics& diagnostics) {
  Result<std::optional<std::string>> text = read_file(path, limits().pipeline_file_bytes);
  if (text.ok() && *text) return std::make_shared<const SourceFile>(path, std::move(**text));
  const Span whole{std::make_shared<const SourceFile>(path, "")};
  if (text.ok()) {
    diagnostics.error("too-large", whole,
                      "the file is over the limit of " + describe_bytes(limits().pipeline_file_bytes),
                      raise_file_limit);
  } else {
    diagnostics.error("unreadable-file", whole, text.error());
  }
  return nullptr;
}

std::vector<Node> parse_yaml(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
  std::string_view text = file->text();
  consume_prefix(text, byte_order_mark);
  Parser parser(text);
  TreeBuilder builder(file, diagnostics);
  while (true) {
    Event event;
    if (yaml_parser_parse(&parser, &event) == 0) {
      report_syntax_error(parser, text, file, diagnostics);
      break;
    }
    if (event.type == YAML_STREAM_END_EVENT || !builder.take(event)) break;
  }
  return std::move(builder).documents();
}

}  // namespace penstock
