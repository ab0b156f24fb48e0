#pragma once

#include <set>
#include <string>

#include "base/json/json.hpp"
#include "base/os/process.hpp"

namespace vkvet {

// What can be changed about a program without rebuilding it.
struct Settings {
  std::set<std::string> hide;  // Features, and parts of features, that the layer hides from it.
  Environment env;             // Variables to set, or to unset.

  bool empty() const { return hide.empty() && env.empty(); }

  bool operator==(const Settings&) const = default;
};

// "hide coopmat, GGML_VK_DISABLE_FUSION=1, unset RADV_PERFTEST", or "nothing".
std::string describe(const Settings& settings);

// {"hide": [], "env": {}}, where a variable to unset is null.
Json settings_json(const Settings& settings);

// Throws InputError, which lists the choices, unless the name is that of a feature or a part of one.
void check_can_hide(const std::string& name);

}  // namespace vkvet
