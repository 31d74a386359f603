#include <algorithm>
#include <array>

#include "core/reference.hpp"
#include "core/text.hpp"

namespace penstock {
namespace {

using Root = Reference::Root;

struct RootName {
  std::string_view name;
  Root root;
};

constexpr auto record_parts = std::to_array<RootName>({{"Position", Root::position},
                                                       {"Operation", Root::operation},
                                                       {"Metadata", Root::metadata},
                                                       {"Key", Root::key},
                                                       {"Payload", Root::payload}});
constexpr auto payload_parts = std::to_array<RootName>({{"Before", Root::before}, {"After", Root::after}});

/// Keeps a reference's recursion as shallow as any value's.
constexpr std::size_t max_steps = 512;

Result<std::string_view> take_member_name(std::string_view& rest) {
  const auto in_name = [](char byte) { return is_ascii_word(byte) || !is_ascii(byte); };
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, in_name));
  if (name.empty() || is_digit(name.front())) {
    return config_error("a name must follow each dot, and start with a letter or _",
                        R"(write other names in brackets, as in .Payload.After["2nd name"])");
  }
  rest.remove_prefix(name.size());
  return name;
}

Result<std::string_view> take_bracketed(std::string_view& rest) {
  // A backslash protects the next character and stays in the name.
  std::size_t end = 0;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2U : 1U;
  if (end >= rest.size() || !rest.substr(end).starts_with("\"]")) return config_error(R"([" is not closed by "])");
  const std::string_view name = rest.substr(0, end);
  rest.remove_prefix(end + 2);
  return name;
}

Result<std::vector<std::string_view>> split_steps(std::string_view rest) {
  std::vector<std::string_view> steps;
  while (!rest.empty()) {
    if (steps.size() == max_steps) return config_error("it has over " + std::to_string(max_steps) + " steps");
    if (consume_prefix(rest, ".")) {
      steps.push_back(PENSTOCK_TRY(take_member_name(rest)));
    } else if (steps.empty()) {
      return config_error("it must start with a dot", "write it like .Payload.After.name");
    } else if (consume_prefix(rest, "[\"")) {
      steps.push_back(PENSTOCK_TRY(take_bracketed(rest)));
    } else {
      return config_error("unexpected " + quoted(rest),
                          R"(write names with other characters in brackets, as in .Payload.After["first-name"])");
    }
  }
  return steps;
}

Result<Root> find_root(std::span<const RootName> parts, std::string_view step, bool allow_lower_case) {
  std::vector<std::string> names;
  for (const RootName& part : parts) {
    if (step == part.name || (allow_lower_case && step == to_lower(part.name))) return part.root;
    names.emplace_back(part.name);
  }
  return config_error("there is no part " + quoted(step), suggest(step, names));
}

}  // namespace

Reference::Reference(std::string_view text) : Reference(parse(text).take_value()) {}

Result<Reference> Reference::parse(std::string_view text) {
  const auto parse_valid = [&]() -> Result<Reference> {
    Reference reference;
    reference.text_ = text;
    std::string_view rest = text;
    const bool allow_lower_case = !consume_prefix(rest, "$");
    if (rest.empty() || text == ".") return reference;

    const auto all_steps = PENSTOCK_TRY(split_steps(rest));
    std::span steps(all_steps);
    reference.root_ = PENSTOCK_TRY(find_root(record_parts, steps.front(), allow_lower_case));
    steps = steps.subspan(1);
    if (reference.root_ == Root::payload && !steps.empty()) {
      reference.root_ = PENSTOCK_TRY(find_root(payload_parts, steps.front(), allow_lower_case));
      steps = steps.subspan(1);
    }
    const std::size_t allowed = reference.is_in_data() ? max_steps : reference.root_ == Root::metadata ? 1 : 0;
    if (steps.size() > allowed) return config_error("the part before " + quoted(steps[allowed]) + " has no fields");
    for (const std::string_view step : steps) reference.path_.emplace_back(step);
    return reference;
  };
  Result<Reference> parsed = parse_valid();
  if (!parsed.ok()) return parsed.error().within("invalid reference " + quoted(text));
  return parsed;
}

}  // namespace penstock
