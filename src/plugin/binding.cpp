#include "plugin/binding.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace penstock {
namespace {

/// A `*` takes at least one character and ends where the pattern's next fixed part first appears.
bool matches(std::string_view pattern, std::string_view name, std::vector<std::string>& wildcards) {
  const auto take_fixed_part = [&] {
    const std::string_view fixed = pattern.substr(0, pattern.find('*'));
    pattern.remove_prefix(fixed.size());
    return fixed;
  };
  if (!consume_prefix(name, take_fixed_part())) return false;
  while (consume_prefix(pattern, "*")) {
    const std::string_view fixed = take_fixed_part();
    const std::size_t end = fixed.empty() ? name.size() : name.find(fixed, 1);
    if (end == std::string_view::npos || end == 0) return false;
    wildcards.emplace_back(name.substr(0, end));
    name.remove_prefix(end + fixed.size());
  }
  return name.empty();
}

bool is_empty(const Node& node) { return node.children.empty() && trim(node.text).empty(); }

}  // namespace

bool fits_declared_name(std::string_view declared, std::string_view name) {
  std::vector<std::string> wildcards;
  return matches(declared, name, wildcards);
}

GivenSettings::GivenSettings(std::vector<Setting> settings, Span place, Diagnostics& diagnostics)
    : settings_(std::move(settings)), taken_(settings_.size()), place_(std::move(place)), diagnostics_(diagnostics) {}

std::vector<GivenSettings::Match> GivenSettings::take(std::string_view pattern, bool verbatim) {
  known_names_.emplace_back(pattern);
  std::vector<Match> found;
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    Match match{&settings_[index], {}};
    if (taken_[index] || !matches(pattern, match.setting->name, match.wildcards)) continue;
    taken_[index] = true;
    const Node& node = *match.setting->node;
    if (verbatim ? node.kind != Node::Kind::null : !is_empty(node)) found.push_back(std::move(match));
  }
  return found;
}

void GivenSettings::refuse(const Setting& setting, const Error& error) {
  diagnostics_.error("invalid-setting", span_within(*setting.node, error.range),
                     error.within("setting " + quoted(setting.name)));
}

void GivenSettings::refuse(std::string_view name, const Error& error) {
  const auto given = std::ranges::find(settings_, name, &Setting::name);
  diagnostics_.error("invalid-setting", given == settings_.end() ? place_ : span_within(*given->node, error.range),
                     error.within("setting " + quoted(name)));
}

void GivenSettings::report_missing(const SettingInfo& setting, std::string_view full_name) {
  const auto given = std::ranges::find(settings_, full_name, &Setting::name);
  const bool absent = given == settings_.end();
  diagnostics_.error("missing-setting", absent ? place_ : given->node->key_span,
                     "required setting " + quoted(full_name) + (absent ? " is missing" : " is empty"),
                     std::string(full_name) + ": " + setting.description);
}

void GivenSettings::report_unknown() {
  for (std::size_t index = 0; index < settings_.size(); ++index) {
    if (taken_[index]) continue;
    const Setting& setting = settings_[index];
    diagnostics_.error("unknown-setting", setting.node->key_span, "unknown setting " + quoted(setting.name),
                       suggest(setting.name, known_names_));
  }
}

void SpecBase::accept(std::string name, std::string reason) {
  declarations_.push_back({.info = {.name = std::move(name), .type = "no effect", .description = std::move(reason)},
                           .assign = [](void*, const GivenSettings::Match&, GivenSettings&) { return Status(); }});
}

PluginInfo SpecBase::info(std::string name) const {
  PluginInfo info = info_;
  info.name = std::move(name);
  for (const Declaration& declaration : declarations_) info.settings.push_back(declaration.info);
  for (const SpecBase* other : listed_) std::ranges::move(other->info("").settings, std::back_inserter(info.settings));
  return info;
}

bool SpecBase::bind(void* target, GivenSettings& given, std::string_view prefix) const {
  const std::size_t errors_before = given.diagnostics().error_count();
  const auto all_good = [&] { return given.diagnostics().error_count() == errors_before; };
  for (const Declaration& declaration : declarations_) {
    const std::string name = std::string(prefix) + declaration.info.name;
    std::vector<GivenSettings::Match> found = given.take(name, declaration.info.is_verbatim);
    if (found.empty() && !declaration.alias.empty()) found = given.take(declaration.alias);
    if (found.empty() && declaration.info.required) given.report_missing(declaration.info, name);
    for (const GivenSettings::Match& match : found) {
      const Status status = declaration.assign(target, match, given);
      if (!status.ok()) given.refuse(*match.setting, status.error());
    }
  }
  for (const auto& dependent : dependents_) dependent(target, given);
  for (const auto& check : checks_) {
    if (all_good()) check(target, given);
  }
  return all_good();
}

}  // namespace penstock
