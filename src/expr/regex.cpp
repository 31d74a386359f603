#include "expr/regex.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "expr/nodes.hpp"

namespace penstock::expr {
namespace {

Error unsupported(std::string_view feature) {
  return record_error(fmt::format("regular expressions do not support {}", feature), "write the pattern without it");
}

/// Respells a Java pattern for RE2. What both read alike is copied, and RE2 finds what is malformed.
class JavaTranslator {
 public:
  explicit JavaTranslator(std::string_view pattern) : rest_(pattern) {}

  Result<std::string> translate() && {
    while (!rest_.empty()) {
      const char next = take();
      if (next == '\\') {
        PENSTOCK_TRY(escape(false));
      } else if (next == '[') {
        PENSTOCK_TRY(character_class());
      } else if (next == '(') {
        PENSTOCK_TRY(group());
      } else if (next == '.' && !dot_takes_all_.back()) {
        out_ += R"([^\n\r\x{85}\x{2028}\x{2029}])";
      } else {
        if (next == ')' && dot_takes_all_.size() > 1) dot_takes_all_.pop_back();
        if ((next == '*' || next == '+' || next == '?') && rest_.starts_with('+')) {
          return unsupported("possessive repetition");
        }
        out_ += next;
      }
    }
    return std::move(out_);
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  char take() { return take(1).front(); }
  std::string_view take_until(std::string_view end) {
    const std::string_view taken = take(rest_.find(end));
    take(end.size());
    return taken;
  }

  Status group() {
    for (const std::string_view opening : {"?=", "?!", "?<=", "?<!"}) {
      if (rest_.starts_with(opening)) return unsupported("lookahead or lookbehind");
    }
    if (rest_.starts_with("?>")) return unsupported("an atomic group");
    bool takes_all = dot_takes_all_.back();
    out_ += '(';
    if (consume_prefix(rest_, "?<")) {
      out_ += "?P<";
    } else if (rest_.starts_with('?')) {
      const std::string_view flags = take(rest_.find_first_of(":)"));
      if (flags.find('U') != std::string_view::npos) return unsupported("the flag U");
      if (flags.find('s') != std::string_view::npos) takes_all = flags.find('s') < flags.find('-');
      std::ranges::remove_copy(flags, std::back_inserter(out_), 'u');
      if (rest_.starts_with(')')) dot_takes_all_.back() = takes_all;
    }
    dot_takes_all_.push_back(takes_all);
    return {};
  }

  /// A class inside a class is a union, so its brackets can go.
  Status character_class() {
    out_ += consume_prefix(rest_, "^") ? "[^" : "[";
    if (consume_prefix(rest_, "]")) out_ += "\\]";
    for (int depth = 1; !rest_.empty();) {
      if (rest_.starts_with("&&") || rest_.starts_with("[^")) return unsupported("an intersection of classes");
      const char next = take();
      if (next == '\\') {
        PENSTOCK_TRY(escape(true));
      } else if (next != '[' && next != ']') {
        out_ += next;
      } else if (depth += next == '[' ? 1 : -1; depth == 0) {
        out_ += ']';
        break;
      } else if (rest_.starts_with('-')) {
        out_ += '\\';
      }
    }
    return {};
  }

  void add_set(std::string_view members, bool in_class, bool negated = false) {
    out_ += in_class ? std::string(members) : fmt::format("[{}{}]", negated ? "^" : "", members);
  }

  void property(bool negated, bool in_class) {
    static constexpr auto posix_names =
        std::to_array<std::string_view>({"Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph",
                                         "Print", "Blank", "Cntrl", "XDigit", "Space"});
    std::string_view name = consume_prefix(rest_, "{") ? take_until("}") : take(1);
    if (std::ranges::count(posix_names, name) > 0) {
      add_set(fmt::format("[:{}{}:]", negated ? "^" : "", to_lower(name)), in_class);
      return;
    }
    consume_prefix(name, "Is");
    out_ += fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', name);
  }

  Status escape(bool in_class) {
    if (rest_.empty()) return record_error("the regular expression ends in a backslash");
    constexpr std::string_view horizontal = R"(\t\p{Zs}\x{180E})";
    constexpr std::string_view vertical = R"(\n-\r\x{85}\x{2028}\x{2029})";
    const char letter = take();
    if ((letter >= '1' && letter <= '9') || letter == 'k') return unsupported("a backreference");
    if (letter == 'C' || letter == 'Z' || (in_class && (letter == 'H' || letter == 'V' || letter == 'R'))) {
      return unsupported(fmt::format("\\{} here", letter));
    }
    switch (letter) {
      case 's': add_set("[:space:]", in_class); break;
      case 'S': add_set("[:^space:]", in_class); break;
      case 'h':
      case 'H': add_set(horizontal, in_class, letter == 'H'); break;
      case 'v':
      case 'V': add_set(vertical, in_class, letter == 'V'); break;
      case 'R': out_ += fmt::format(R"((?:\r\n|[{}]))", vertical); break;
      case 'p':
      case 'P': property(letter == 'P', in_class); break;
      case 'e': out_ += "\\x1B"; break;
      case 'u': out_ += fmt::format("\\x{{{}}}", take(4)); break;
      case 'Q': out_ += RE2::QuoteMeta(take_until("\\E")); break;
      case '0': {
        const std::string_view digits = take(std::min<std::size_t>(rest_.find_first_not_of("01234567"), 3));
        out_ += fmt::format("\\{:0>3}", digits);
        break;
      }
      default: out_ += is_ascii(letter) ? std::string{'\\', letter} : std::string{letter};
    }
    return {};
  }

  std::string_view rest_;
  std::string out_;
  std::vector<bool> dot_takes_all_{false};  // For each open group.
};

/// Reused, so that matching allocates nothing per record.
std::span<re2::StringPiece> room_for_groups(int last) {
  thread_local std::vector<re2::StringPiece> groups;
  groups.resize(static_cast<std::size_t>(last) + 1);
  return groups;
}

bool find(const RE2& engine, std::string_view text, std::size_t from, std::span<re2::StringPiece> groups) {
  // A group that took no part has a null address, so the text must not.
  return engine.Match(text.empty() ? "" : text, from, text.size(), RE2::UNANCHORED, groups.data(),
                      static_cast<int>(groups.size()));
}

/// Reads what follows `$`. As in Java, digits count for as long as they name a group.
Result<std::size_t> take_group_number(std::string_view& rest, const RE2& engine) {
  if (const std::size_t close = rest.starts_with('{') ? rest.find('}') : 0; close > 0 && close < rest.size()) {
    const auto named = engine.NamedCapturingGroups().find(std::string(rest.substr(1, close - 1)));
    rest.remove_prefix(close + 1);
    if (named != engine.NamedCapturingGroups().end()) return static_cast<std::size_t>(named->second);
  } else {
    const std::size_t size = rest.size();
    int number = 0;
    while (!rest.empty() && is_digit(rest[0]) && number * 10 + (rest[0] - '0') <= engine.NumberOfCapturingGroups()) {
      number = number * 10 + (rest[0] - '0');
      rest.remove_prefix(1);
    }
    if (rest.size() < size) return static_cast<std::size_t>(number);
  }
  return record_error("a `$` in the replacement names no group", "put a backslash before a plain `$`");
}

Status expand(std::string_view rest, const RE2& engine, std::span<const re2::StringPiece> groups, Buffer& out) {
  while (!rest.empty()) {
    if (consume_prefix(rest, "$")) {
      const re2::StringPiece group = groups[PENSTOCK_TRY(take_group_number(rest, engine))];
      PENSTOCK_TRY(check_text_size(out.size() + group.size()));
      out.append({group.data(), group.size()});
      continue;
    }
    if (consume_prefix(rest, "\\") && rest.empty()) return record_error("the replacement ends in a backslash");
    out.append(rest.front());
    rest.remove_prefix(1);
  }
  return check_text_size(out.size());
}

}  // namespace

Result<Regex> Regex::parse(std::string_view pattern) {
  return parse_go(PENSTOCK_TRY(JavaTranslator(pattern).translate()));
}

Result<Regex> Regex::parse_go(std::string_view pattern) {
  auto engine = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (engine->ok()) return Regex(std::move(engine));
  // After the colon, RE2 quotes the pattern, which may be data.
  return record_error("bad regular expression: " + engine->error().substr(0, engine->error().find(':')));
}

bool Regex::search(std::string_view text) const { return RE2::PartialMatch(text, *engine_); }

bool Regex::matches(std::string_view text) const { return RE2::FullMatch(text, *engine_); }

Result<std::optional<std::string_view>> Regex::capture(std::string_view text, std::int64_t group) const {
  if (group < 0 || group > engine_->NumberOfCapturingGroups()) {
    return record_error(fmt::format("the pattern has groups 0 to {} only", engine_->NumberOfCapturingGroups()));
  }
  const auto groups = room_for_groups(static_cast<int>(group));
  if (!find(*engine_, text, 0, groups) || groups.back().data() == nullptr) return {std::nullopt};
  return {std::string_view(groups.back().data(), groups.back().size())};
}

Status Regex::replace_all(std::string_view text, std::string_view replacement, Buffer& out) const {
  const bool uses_groups = replacement.find('$') != std::string_view::npos;
  const auto groups = room_for_groups(uses_groups ? engine_->NumberOfCapturingGroups() : 0);
  std::size_t copied = 0;
  for (std::size_t from = 0; from <= text.size() && find(*engine_, text, from, groups);) {
    const std::size_t start = text.empty() ? 0 : static_cast<std::size_t>(groups[0].data() - text.data());
    from = start + std::max<std::size_t>(groups[0].size(), 1);
    if (start < text.size() && !starts_character(text[start])) continue;  // An empty match inside a character.
    out.append(text.substr(copied, start - copied));
    PENSTOCK_TRY(expand(replacement, *engine_, groups, out));
    copied = start + groups[0].size();
  }
  out.append(text.substr(copied));
  return {};
}

}  // namespace penstock::expr
