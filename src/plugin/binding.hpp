#pragma once

#include <deque>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/result.hpp"
#include "plugin/plugin_info.hpp"
#include "plugin/settings.hpp"

namespace penstock {

/// Whether a setting's name fits a declared one, which may hold `*`.
bool fits_declared_name(std::string_view declared, std::string_view name);

/// The settings that a user gave to one plugin, as its declarations take them one by one.
class GivenSettings {
 public:
  struct Match {
    const Setting* setting;
    std::vector<std::string> wildcards;
  };

  /// `place` is where a missing setting is reported.
  GivenSettings(std::vector<Setting> settings, Span place, Diagnostics& diagnostics);

  /// Those not yet taken whose names fit `pattern`. Empty ones are taken, but left out: they mean the default.
  /// With `verbatim`, only a null counts as empty.
  std::vector<Match> take(std::string_view pattern, bool verbatim = false);
  /// Reports a problem at the value of the setting, or at the plugin if the setting was not given.
  void refuse(std::string_view name, const Error& error);
  void refuse(const Setting& setting, const Error& error);
  void report_missing(const SettingInfo& setting, std::string_view full_name);
  /// Reports each setting that nothing took, with the nearest name that something asked for.
  void report_unknown();

  /// Of the pipeline that the plugin is in; its id if it has no name.
  [[nodiscard]] const std::string& pipeline_name() const { return pipeline_name_; }
  void set_pipeline_name(std::string name) { pipeline_name_ = std::move(name); }

  void note_file_use(FileUse use) { files_.push_back(std::move(use)); }
  [[nodiscard]] const std::vector<FileUse>& file_uses() const { return files_; }
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Setting> settings_;
  std::vector<bool> taken_;
  std::vector<std::string> known_names_;
  std::vector<FileUse> files_;
  std::string pipeline_name_;
  Span place_;
  Diagnostics& diagnostics_;
};

/// The part of a Spec that does not depend on the type it fills in.
class SpecBase {
 public:
  void summary(std::string text) { info_.summary = std::move(text); }
  void details(std::string markdown) { info_.details = std::move(markdown); }
  void example(Example example) { info_.examples.push_back(std::move(example)); }
  /// A setting that Conduit has, and that is taken but changes nothing here.
  void accept(std::string name, std::string reason);

  /// Shows another declaration's settings in the reference, for one that is read by `then_take`.
  void list_also(const SpecBase& other) { listed_.push_back(&other); }

  [[nodiscard]] PluginInfo info(std::string name) const;

 protected:
  struct Declaration {
    SettingInfo info;
    std::string alias;
    /// Stores one given setting in the target, or says what is wrong with it.
    std::function<Status(void* target, const GivenSettings::Match&, GivenSettings&)> assign;
  };

  /// Whether all settings under `prefix` were good.
  bool bind(void* target, GivenSettings& given, std::string_view prefix) const;

  std::deque<Declaration> declarations_;
  /// Run after the declarations, to take further settings that depend on them.
  std::vector<std::function<void(void* target, GivenSettings&)>> dependents_;
  /// Run last, and only if each setting was good by itself.
  std::vector<std::function<void(void* target, GivenSettings&)>> checks_;

 private:
  PluginInfo info_;
  std::vector<const SpecBase*> listed_;
};

}  // namespace penstock
