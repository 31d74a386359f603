#include <re2/re2.h>

#include "core/number.hpp"
#include "expr/go_template/library.hpp"
#include "expr/regex.hpp"

namespace penstock::expr::go {
namespace {

/// A pattern in Go's syntax.
struct Pattern : Regex {
  static Result<Pattern> parse(std::string_view text) { return Pattern{PENSTOCK_TRY(parse_go(text))}; }
};

/// Walks through the matches as Go does, which skips an empty one right behind another.
class Matches {
 public:
  Matches(const Pattern& pattern, std::string_view text, bool with_groups = false)
      : engine_(pattern.engine()),
        text_(text.empty() ? "" : text),
        groups_(with_groups ? static_cast<std::size_t>(engine_.NumberOfCapturingGroups()) + 1 : 1) {}

  bool next() {
    while (from_ <= text_.size() && engine_.Match(text_, from_, text_.size(), re2::RE2::UNANCHORED, groups_.data(),
                                                  static_cast<int>(groups_.size()))) {
      const bool repeats = std::exchange(last_end_, end()) == end();
      from_ = end();
      if (whole().empty()) {
        ++from_;
        while (from_ < text_.size() && !starts_character(text_[from_])) ++from_;
      }
      if (!repeats) return true;
    }
    return false;
  }

  [[nodiscard]] std::string_view whole() const { return group(0); }
  [[nodiscard]] std::size_t start() const { return static_cast<std::size_t>(groups_[0].data() - text_.data()); }
  [[nodiscard]] std::size_t end() const { return start() + groups_[0].size(); }
  /// By number or name. Empty if there is none.
  [[nodiscard]] std::string_view named(std::string_view name) const {
    if (const auto number = parse_number<std::size_t>(name)) return group(*number);
    const auto found = engine_.NamedCapturingGroups().find(std::string(name));
    return found == engine_.NamedCapturingGroups().end() ? "" : group(static_cast<std::size_t>(found->second));
  }

 private:
  [[nodiscard]] std::string_view group(std::size_t number) const {
    return number < groups_.size() ? std::string_view(groups_[number].data(), groups_[number].size()) : "";
  }

  const re2::RE2& engine_;
  std::string_view text_;
  std::vector<re2::StringPiece> groups_;
  std::size_t from_ = 0;
  std::size_t last_end_ = std::string_view::npos;
};

/// Takes `name` or `{name}` from the start of `rest`, if it is there.
std::string_view take_group_name(std::string_view& rest) {
  std::string_view after = rest;
  const bool is_braced = consume_prefix(after, "{");
  const std::string_view name(after.begin(), std::ranges::find_if_not(after, is_ascii_word));
  after.remove_prefix(name.size());
  if (name.empty() || (is_braced && !consume_prefix(after, "}"))) return {};
  rest = after;
  return name;
}

Status expand(Buffer& out, std::string_view replacement, const Matches& match) {
  for (std::size_t sign = replacement.find('$'); sign != std::string_view::npos; sign = replacement.find('$')) {
    out.append(replacement.substr(0, sign));
    replacement.remove_prefix(sign + 1);
    const std::string_view name = consume_prefix(replacement, "$") ? "" : take_group_name(replacement);
    out.append(name.empty() ? "$" : match.named(name));
    PENSTOCK_TRY(check_text_size(out.size()));
  }
  out.append(replacement);
  return {};
}

template <bool Expands>
constexpr auto matches_replaced =
    [](Scope& scope, const Pattern& pattern, Printed text, Printed replacement) -> Result<Value> {
  Buffer& out = scope.values.scratch();
  std::size_t done = 0;
  for (Matches match(pattern, text, Expands); match.next(); done = match.end()) {
    out.append(text.substr(done, match.start() - done));
    if constexpr (Expands) {
      PENSTOCK_TRY(expand(out, replacement, match));
    } else {
      out.append(replacement);
    }
    PENSTOCK_TRY(check_text_size(out.size()));
  }
  out.append(text.substr(done));
  return keep(out, scope);
};

constexpr auto found_all = [](Scope& scope, const Pattern& pattern, Printed text, std::int64_t most) -> Result<Value> {
  std::vector<Value> found;
  for (Matches match(pattern, text); std::ssize(found) != most && match.next();) {
    found.push_back(text_or_bytes(match.whole()));
    PENSTOCK_TRY(check_item_count(found.size()));
  }
  return scope.values.list(found);
};

constexpr auto pieces_between = [](Scope& scope, const Pattern& pattern, Printed text,
                                   std::int64_t most) -> Result<Value> {
  if (most == 0) return Value::of_list({});
  std::vector<Value> found;
  std::size_t done = 0;
  bool has_rest = !text.empty() || !pattern.engine().pattern().empty();
  for (Matches match(pattern, text); !text.empty() && std::ssize(found) + 1 != most && match.next();
       done = match.end()) {
    if (match.end() != 0) found.push_back(text_or_bytes(text.substr(done, match.start() - done)));
    has_rest = match.start() != text.size();
    PENSTOCK_TRY(check_item_count(found.size()));
  }
  if (has_rest) found.push_back(text_or_bytes(text.substr(done)));
  return scope.values.list(found);
};

void declare_patterns(Library& library) {
  library
      .add("regexMatch", "pattern, text", "Whether any part of the text matches.",
           [](Scope&, const Pattern& pattern, Printed text) { return pattern.search(text); })
      .example(R"({{ regexMatch `^ord\w+$` "orders" }})", "true");
  library
      .add("regexFind", "pattern, text", "The first match, or empty text.",
           [](Scope&, const Pattern& pattern, Printed text) {
             Matches match(pattern, text);
             return text_or_bytes(match.next() ? match.whole() : "");
           })
      .example(R"({{ regexFind "[0-9]+" "a12b3" }})", R"("12")");
  library
      .add("regexFindAll", "pattern, text, most", "The matches as a list; all of them if `most` is negative.",
           found_all)
      .example(R"({{ regexFindAll "[0-9]+" "a12b3" -1 }})", R"("[12 3]")");
  library
      .add("regexReplaceAll", "pattern, text, replacement",
           "The text with each match replaced. `$1` and `${name}` are groups.", matches_replaced<true>)
      .example(R"({{ regexReplaceAll "(a+)b" "aab" "$1-" }})", R"("aa-")");
  library
      .add("regexReplaceAllLiteral", "pattern, text, replacement", "The same, with the replacement taken as it is.",
           matches_replaced<false>)
      .example(R"({{ regexReplaceAllLiteral "a+" "aab" "$1" }})", R"("$1b")");
  library
      .add("regexSplit", "pattern, text, most", "The pieces between the matches; all of them if `most` is negative.",
           pieces_between)
      .example(R"({{ regexSplit ", *" "a, b,c" -1 }})", R"("[a b c]")");
}

PENSTOCK_FUNCTIONS(go_template, declare_patterns);

}  // namespace
}  // namespace penstock::expr::go
