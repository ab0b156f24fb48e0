#pragma once

#include <string>
#include <string_view>

#include "base/core/strings.hpp"

namespace vkvet {

// What a switch is worth trying for.
enum class SwitchUse { kCure, kSpeed, kCureAndSpeed };

// A value of an environment variable that changes which code an engine or a driver runs.
struct Switch {
  std::string_view variable;
  std::string_view value = "1";
  std::string_view feature;  // From kFeatures: without it the switch changes nothing. Empty if it always may.
  SwitchUse use = SwitchUse::kCure;
  bool changes_precision = false;
  std::string_view opposite;     // The variable that turns off what this one forces on, if any.
  bool is_flag_in_list = false;  // The variable is a list with commas between, to which the value is added.

  bool may_cure() const { return use != SwitchUse::kSpeed; }
  bool may_speed_up() const { return use != SwitchUse::kCure; }
  // NAME=VALUE.
  std::string assignment() const { return concat(variable, "=", value); }
};

}  // namespace vkvet
