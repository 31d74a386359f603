#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "plugin/binding.hpp"
#include "plugin/setting_types.hpp"

namespace penstock {

/// The one declaration of T's settings, from which validation, `penstock plugins` and the reference all come.
/// T fills it in with `static void describe(Spec<T>&)`. Types and defaults are those of T's members.
template <class T>
class Spec : public SpecBase {
 public:
  /// Adds rules to the setting that was just declared. V is the type of one given value.
  template <class V>
  class Rules {
   public:
    Rules& required() {
      declaration_.info.required = true;
      declaration_.info.default_value.clear();
      return *this;
    }
    Rules& check(std::function<Status(const V&)> rule) {
      return add([rule = std::move(rule)](const V& value, const Node&, GivenSettings&) { return rule(value); });
    }
    Rules& at_least(V least) {
      return bound("at least", least, [least](const V& value) { return value >= least; });
    }
    Rules& at_most(V most) {
      return bound("at most", most, [most](const V& value) { return value <= most; });
    }
    Rules& one_of(std::vector<std::string> choices) {
      declaration_.info.choices = choices;
      return check([choices = std::move(choices)](const V& value) -> Status {
        const std::string text = SettingType<V>::print(value);
        if (std::ranges::find(choices, text) != choices.end()) return {};
        return config_error(quoted(text) + " is not a choice", suggest(text, choices));
      });
    }
    /// The value is a path, or a pattern of paths, that the plugin reads or writes.
    Rules& names_file(FileUse::Access access) {
      declaration_.info.names_file = true;
      return add([access](const V& path, const Node& node, GivenSettings& given) {
        given.note_file_use({access, SettingType<V>::print(path), node.span});
        return Status();
      });
    }
    Rules& variables(Variables which) {
      declaration_.info.variables = which;
      return *this;
    }
    /// A second full name, to which no format's prefix is added.
    Rules& alias(std::string name) {
      declaration_.alias = std::move(name);
      return *this;
    }

   private:
    friend class Spec;
    using Rule = std::function<Status(const V&, const Node&, GivenSettings&)>;

    explicit Rules(Declaration& declaration) : declaration_(declaration) {}

    Rules& add(Rule rule) {
      rules_->push_back(std::move(rule));
      return *this;
    }
    Rules& bound(const std::string& words, const V& limit, std::function<bool(const V&)> holds) {
      const std::string constraint = words + " " + SettingType<V>::print(limit);
      declaration_.info.constraint += (declaration_.info.constraint.empty() ? "" : ", ") + constraint;
      return check([constraint, holds = std::move(holds)](const V& value) {
        return holds(value) ? Status() : config_error("it must be " + constraint);
      });
    }

    Declaration& declaration_;
    std::shared_ptr<std::vector<Rule>> rules_ = std::make_shared<std::vector<Rule>>();
  };

  /// The declaration, made on first use.
  static const Spec& get() {
    static const Spec spec = [] {
      Spec made;
      T::describe(made);
      return made;
    }();
    return spec;
  }

  template <class V>
  Rules<V> setting(std::string name, V T::* member, std::string description) {
    static_assert(
        requires { SettingType<V>::name(); },
        "no setting can have this member's type: use one that docs/extending.md lists, or specialise SettingType");
    static const T defaults{};
    return declare<V>(std::move(name), std::move(description), SettingType<V>::print(defaults.*member),
                      [member](T& target, V value, const GivenSettings::Match&) { target.*member = std::move(value); });
  }

  /// For a name with `*`: every setting that matches, in the user's order.
  template <class V>
  Rules<V> setting(std::string pattern, std::vector<Named<V>> T::* member, std::string description) {
    return declare<V>(std::move(pattern), std::move(description), "",
                      [member](T& target, V value, const GivenSettings::Match& match) {
                        (target.*member)
                            .push_back({match.wildcards, std::move(value), match.setting->node->span,
                                        match.setting->node->key, match.setting->node->key_span});
                      });
  }

  /// Takes further settings that depend on the declared ones, as a format's options do.
  void then_take(std::function<void(T&, GivenSettings&)> step) { dependents_.push_back(erased(std::move(step))); }
  /// A rule over several settings, run once each is good by itself. It reports through `GivenSettings::refuse`.
  void check(std::function<void(T&, GivenSettings&)> rule) { checks_.push_back(erased(std::move(rule))); }

  /// Takes this declaration's settings, found under `prefix`, and reports what is wrong with them.
  std::optional<T> read(GivenSettings& given, std::string_view prefix = {}) const {
    std::optional<T> target(T{});
    if (!bind(&*target, given, prefix)) target.reset();
    return target;
  }

 private:
  static auto erased(std::function<void(T&, GivenSettings&)> step) {
    return [step = std::move(step)](void* target, GivenSettings& given) { step(*static_cast<T*>(target), given); };
  }

  template <class V, class Store>
  Rules<V> declare(std::string name, std::string description, std::string default_value, Store store) {
    Declaration& declaration = declarations_.emplace_back();
    declaration.info = {std::move(name), SettingType<V>::name(), std::move(description), std::move(default_value)};
    if constexpr (requires { SettingType<V>::variables; }) declaration.info.variables = SettingType<V>::variables;
    declaration.info.is_verbatim = is_verbatim<V>;
    Rules<V> builder(declaration);
    declaration.assign = [store, rules = builder.rules_](void* target, const GivenSettings::Match& match,
                                                         GivenSettings& given) -> Status {
      const Node& node = *match.setting->node;
      V value = PENSTOCK_TRY(parse_setting<V>(node));
      for (const auto& rule : *rules) PENSTOCK_TRY(rule(value, node, given));
      store(*static_cast<T*>(target), std::move(value), match);
      return {};
    };
    return builder;
  }
};

}  // namespace penstock
