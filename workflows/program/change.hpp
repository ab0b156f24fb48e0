#pragma once

#include <span>

#include "engines/settings.hpp"
#include "engines/switch.hpp"
#include "workflows/program/subset.hpp"

namespace vkvet {

// One thing that can be changed about a program: a step of a cure or of a tuning.
struct SettingChange {
  enum class Kind {
    kHide,     // The feature `name`.
    kSet,      // The variable `name`, to `value`.
    kAddFlag,  // `value`, to the list in the variable `name`.
    kUnset,    // The variable `name`, which the user has set.
  };

  static SettingChange hiding(std::string_view feature);
  static SettingChange setting(const Switch& which);
  static SettingChange unsetting(std::string name);

  Kind kind = Kind::kHide;
  std::string name;
  std::string value;
  std::string feature;  // The feature that it takes out of use, if any.
  bool changes_precision = false;

  // "hide coopmat", "GGML_VK_DISABLE_F16=1", "unset RADV_PERFTEST".
  std::string describe() const;

  // Whether the settings, over this process's environment, make this change already.
  bool is_made_by(const Settings& settings) const;

  // A list of flags keeps those that it has, in the settings or else in this process's environment.
  void add_to(Settings& settings) const;
};

// `base` with those of the changes that the subset names.
Settings settings_with(std::span<const SettingChange> changes, const Subset& subset, Settings base = {});

bool changes_precision(std::span<const SettingChange> changes, const Subset& subset);

}  // namespace vkvet
