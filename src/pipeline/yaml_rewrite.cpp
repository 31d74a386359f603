#include "pipeline/yaml_rewrite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "pipeline/yaml.hpp"
#include "pipeline/yaml_layout.hpp"
#include "pipeline/yaml_printer.hpp"

namespace penstock::yaml {
namespace {

bool is_same(const Node& left, const Node& right);

bool is_same_entry(const Node& left, const Node& right) { return left.key == right.key && is_same(left, right); }

bool is_same(const Node& left, const Node& right) {
  if (left.kind != right.kind || left.text != right.text) return false;
  if (std::ranges::equal(left.children, right.children, is_same_entry)) return true;
  // A member that was merged in and is now written out stands elsewhere.
  return left.kind == Node::Kind::map && std::ranges::is_permutation(left.children, right.children, is_same_entry);
}

Result<std::vector<Node>> parse(std::string text) {
  Diagnostics diagnostics;
  std::vector<Node> documents = parse_yaml(std::make_shared<const SourceFile>("", std::move(text)), diagnostics);
  if (diagnostics.error_count() == 0) return documents;
  const Diagnostic first = diagnostics.sorted().front();
  return config_error(fmt::format("line {}: {}", first.span.line, first.message), first.remedy);
}

/// An entry of an edited collection, and what it was.
struct Entry {
  const Node* now = nullptr;
  const Node* old = nullptr;
  std::size_t part = npos;  ///< Its place among the parts; none if it is new.
};

/// Leaves out members that are merged in and have not changed.
std::vector<Entry> pair_entries(const Part& part, const Node& old, const Node& now) {
  const auto place_of = [&](const Node& node) {
    const Span& span = part.is_map ? node.key_span : node.span;
    return std::pair(span.line, span.column);
  };
  std::multimap<std::pair<std::size_t, std::size_t>, std::size_t> by_place;
  for (std::size_t index = 0; index < old.children.size(); ++index)
    by_place.emplace(place_of(old.children[index]), index);
  std::map<std::string_view, std::size_t> written;
  std::vector<Entry> entries;
  for (std::size_t index = 0; part.is_map && index < part.children.size(); ++index) {
    written.emplace(part.children[index].key, index);
    if (part.children[index].key == "<<") entries.push_back({.part = index});
  }
  for (const Node& child : now.children) {
    Entry entry{&child};
    if (const auto known = by_place.lower_bound(place_of(child));
        known != by_place.end() && known->first == place_of(child)) {
      entry.old = &old.children[known->second];
      const auto own = written.find(entry.old->key);
      entry.part = !part.is_map ? known->second : own == written.end() ? npos : own->second;
      by_place.erase(known);
    }
    if (entry.part != npos || entry.old == nullptr || !is_same_entry(*entry.old, child)) entries.push_back(entry);
  }
  return entries;
}

class Writer {
 public:
  explicit Writer(std::string_view text) : text_(text), newline_(text.find("\r\n") == npos ? "\n" : "\r\n") {}

  /// The text of a collection, up to `end_of`.
  [[nodiscard]] std::string collection(const Part& part, const Node& old, const Node& now) const {
    const std::vector<Entry> entries = pair_entries(part, old, now);
    return part.form == Part::Form::flow ? flow(part, entries) : block(part, entries);
  }

  /// A block's last entry has the rest of its line.
  [[nodiscard]] std::size_t end_of(const Part& part) const {
    return part.form == Part::Form::block ? line_end(part.end) : part.end;
  }

 private:
  [[nodiscard]] std::string slice(std::size_t start, std::size_t end) const {
    return std::string(text_.substr(start, end - start));
  }
  [[nodiscard]] std::size_t line_end(std::size_t at) const {
    return std::min(text_.find_first_of("\r\n", at), text_.size());
  }

  [[nodiscard]] std::string with_newlines(std::string_view printed) const {
    return join(split(printed, '\n'), newline_);
  }

  static bool keeps_form(const Part& part, const Entry& entry) {
    if (part.form == Part::Form::scalar)
      return entry.now->kind == Node::Kind::scalar && part.end > part.start && entry.now->text.find('\n') == npos;
    return part.form != Part::Form::alias && entry.old->kind == entry.now->kind && !part.children.empty() &&
           !entry.now->children.empty();
  }

  /// An entry that stood from `start` to `end`, or nothing if it must be printed afresh.
  [[nodiscard]] std::optional<std::string> amended(const Part& part, const Entry& entry, std::size_t start,
                                                   std::size_t end) const {
    if (entry.now == nullptr) return slice(start, end);
    std::string text;
    if (entry.old->key != entry.now->key) {
      text = slice(start, part.key_start) + print_scalar(entry.now->key);
      start = part.key_end;
    }
    const bool is_single = part.form == Part::Form::scalar || part.form == Part::Form::alias;
    if ((is_single || entry.now->children.empty()) && is_same(*entry.old, *entry.now)) return text + slice(start, end);
    if (!keeps_form(part, entry)) return std::nullopt;
    return text + slice(start, part.start) +
           (is_single ? print_flow(*entry.now) : collection(part, *entry.old, *entry.now)) + slice(end_of(part), end);
  }

  [[nodiscard]] std::string block(const Part& part, const std::vector<Entry>& entries) const {
    const std::size_t line_start = text_.rfind('\n', part.start) + 1;
    const std::size_t indent = line_start == 0 && text_.starts_with(byte_order_mark) ? 0 : part.start - line_start;
    const std::string next_line = newline_ + std::string(indent, ' ');
    std::string text;
    for (const Entry& entry : entries) {
      std::string lead = next_line;  // Comments above an entry belong to it.
      std::optional<std::string> body;
      std::string comment;
      if (entry.part != npos) {
        const Part& own = part.children[entry.part];
        const std::size_t above = entry.part == 0 ? part.start : line_end(part.children[entry.part - 1].end);
        const std::size_t start = skip_blanks(text_, above);
        lead = (entry.part == 0 ? next_line : "") + slice(above, start);
        body = amended(own, entry, start, line_end(own.end));
        comment = slice(own.end, line_end(own.end));
      }
      if (!body) {
        body = print_entry(*entry.now, part.is_map, indent);
        body = with_newlines(body->insert(std::min(body->find('\n'), body->size()), comment));
      }
      if (text.empty()) lead.erase(0, lead.find('#'));
      text += lead + *body;
    }
    return text;
  }

  [[nodiscard]] std::string flow(const Part& part, const std::vector<Entry>& entries) const {
    const auto start_of = [&](std::size_t index) {
      const std::size_t before = index == 0 ? part.start : skip_blanks(text_, part.children[index - 1].end);
      return skip_blanks(text_, before + 1);  // Past the bracket or the comma.
    };
    std::string text = slice(part.start, start_of(0));
    for (const Entry& entry : entries) {
      if (&entry != entries.data()) {
        const bool had_lead = entry.part != npos && entry.part > 0;
        text += had_lead ? slice(part.children[entry.part - 1].end, start_of(entry.part)) : ", ";
      }
      std::optional<std::string> body;
      if (entry.part != npos)
        body = amended(part.children[entry.part], entry, start_of(entry.part), part.children[entry.part].end);
      text += body ? *body : (part.is_map ? print_scalar(entry.now->key) + ": " : "") + print_flow(*entry.now);
    }
    return text + slice(part.children.back().end, part.end);
  }

  std::string_view text_;
  std::string newline_;
};

}  // namespace

Result<Rewrite> Rewrite::open(std::string text) {
  std::vector<Node> documents = PENSTOCK_TRY(parse(text));
  return Rewrite(std::move(text), std::move(documents));
}

Result<std::string> Rewrite::text() const {
  const Error tangled = config_error(
      "this part of the file is shared through an anchor, or is written in a way that cannot be edited in place",
      "make the change in the file's text");
  const std::vector<Part> parts = find_parts(text_);
  if (parts.size() != original_.size() || parts.size() != edited_.size()) return tangled;
  const Writer writer(text_);
  std::string text;
  std::size_t done = 0;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (parts[index].children.empty()) continue;
    text.append(text_, done, parts[index].start - done);
    text += writer.collection(parts[index], original_[index], edited_[index]);
    done = writer.end_of(parts[index]);
  }
  text.append(text_, done);
  if (text.size() > limits().pipeline_file_bytes)
    return config_error("the file would be over " + describe_bytes(limits().pipeline_file_bytes),
                        "raise limits.pipeline-file-bytes");
  const Result<std::vector<Node>> written = parse(text);
  if (!written.ok() || !std::ranges::equal(*written, edited_, is_same)) return tangled;
  return text;
}

}  // namespace penstock::yaml
