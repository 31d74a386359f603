#include "formats/xml/delimiter.hpp"

#include <algorithm>

namespace penstock::xml {
namespace {

class DelimiterParser {
 public:
  DelimiterParser(std::string_view text, std::span<const Named<std::string>> namespaces)
      : text_(text), rest_(text), namespaces_(namespaces) {}

  Result<std::vector<PathStep>> parse() {
    const bool from_root = consume_prefix(rest_, "/");
    std::vector<PathStep> steps;
    do {
      steps.push_back(PENSTOCK_TRY(take_step()));
    } while (consume_prefix(rest_, "/"));
    if (!rest_.empty()) return expected("/ or the end");
    if (!from_root && steps.size() == 1) {
      if (steps.front().name.uri == "") steps.front().name.uri.reset();
      steps.insert(steps.begin(), PathStep{});
    }
    return steps;
  }

 private:
  Result<PathStep> take_step() {
    PathStep step;
    if (!consume_prefix(rest_, "*")) step.name = PENSTOCK_TRY(take_name());
    if (!consume_prefix(rest_, "[")) return step;
    skip_space();
    if (consume_prefix(rest_, "@")) {
      step.attribute = PENSTOCK_TRY(take_name());
      skip_space();
      if (consume_prefix(rest_, "=")) step.attribute_value = PENSTOCK_TRY(take_quoted());
      if (step.attribute_value == "*") step.attribute_value.reset();
    } else {
      const std::string_view digits = next_word();
      step.position = parse_number<std::uint64_t>(digits).value_or(0);
      if (step.position == 0) return expected("a position from 1, or @name='value'");
      rest_.remove_prefix(digits.size());
    }
    skip_space();
    if (!consume_prefix(rest_, "]")) return expected("]");
    return step;
  }

  Result<NameTest> take_name() {
    const std::string_view word = next_word();
    const Name name = Name::of_written(word);
    if (!is_local_name(name.local) || word.starts_with(':')) return expected("a name");
    NameTest test{std::string(name.local), std::string(name.prefix == "xml" ? xml_uri : "")};
    if (!name.prefix.empty() && name.prefix != "xml") {
      const auto given =
          std::ranges::find_if(namespaces_, [&](const auto& one) { return one.names[0] == name.prefix; });
      if (given == namespaces_.end()) {
        return config_error("the prefix " + quoted(name.prefix) + " has no namespace",
                            "set xml.namespaces." + printable(name.prefix) + " to its URI")
            .at({text_.size() - rest_.size(), name.prefix.size()});
      }
      test.uri = given->value;
    }
    rest_.remove_prefix(word.size());
    return test;
  }

  Result<std::string> take_quoted() {
    skip_space();
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = opens ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) return expected("a value in quotes");
    std::string value(rest_.substr(1, end - 1));
    rest_.remove_prefix(end + 1);
    return value;
  }

  [[nodiscard]] std::string_view next_word() const { return rest_.substr(0, rest_.find_first_of("/[]= ")); }
  void skip_space() { rest_ = trim(rest_); }

  [[nodiscard]] Error expected(const std::string& what) const {
    return config_error("expected " + what,
                        "give a name, or a path such as /shop/*[2]/order[@paid='yes'], without //, axes or functions")
        .at({text_.size() - rest_.size(), 1});
  }

  std::string_view text_;
  std::string_view rest_;
  std::span<const Named<std::string>> namespaces_;
};

}  // namespace

bool PathStep::fits(const StartTag& tag) const {
  const auto is_wanted = [&](const Attribute& given) {
    return attribute->fits(given.name) && (!attribute_value || *attribute_value == given.value);
  };
  return name.fits(tag.name) && (!attribute || std::ranges::any_of(tag.attributes, is_wanted));
}

Result<std::vector<PathStep>> parse_delimiter(std::string_view text, std::span<const Named<std::string>> namespaces) {
  if (text.empty()) return std::vector<PathStep>(1);
  return DelimiterParser(text, namespaces).parse();
}

}  // namespace penstock::xml
