#include "engines/settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {

std::string describe(const Settings& settings) {
  std::vector<std::string> changes;
  changes.reserve(settings.hide.size() + settings.env.size());
  for (const std::string& feature : settings.hide) {
    changes.push_back(concat("hide ", feature));
  }
  for (const auto& [name, value] : settings.env) {
    changes.push_back(value ? concat(name, "=", shell_quoted(*value)) : concat("unset ", name));
  }
  return changes.empty() ? "nothing" : join(changes);
}

Json settings_json(const Settings& settings) {
  Json env = Json::object();
  for (const auto& [name, value] : settings.env) {
    env[name] = value ? Json(*value) : Json();
  }
  return {{"hide", settings.hide}, {"env", env}};
}

void check_can_hide(const std::string& name) {
  if (find_feature_or_wider(name) != nullptr) {
    return;
  }
  std::vector<std::string_view> names;
  std::ranges::transform(kFeatures, std::back_inserter(names), &Feature::name);
  throw InputError(formatted("cannot hide \"{}\". There are {}, and the parts {}, coopmat_MxNxK and subgroup_size_N",
                             printable(name), join(names), kF16AccumulatorPart));
}

}  // namespace vkvet
