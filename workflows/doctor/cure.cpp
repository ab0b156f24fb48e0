#include "workflows/doctor/cure.hpp"

#include "engines/ggml/settings.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {

Switches switches_to_try(const Capabilities& capabilities) {
  Switches switches;
  for (const auto& [setting, feature] : kGgmlSwitches) {
    if (feature.empty() || is_advertised(*find_feature(feature), capabilities).value_or(true)) {
      switches.push_back(setting);
    }
  }
  return switches;
}

std::optional<Switches> find_cure(const Switches& candidates, const std::function<bool(const Switches&)>& passes) {
  const auto cures = [&](const Switches& switches) {
    unsigned passed = 0;
    while (passed < kTriesToConfirm && passes(switches)) {
      ++passed;
    }
    return passed == kTriesToConfirm;
  };
  for (const std::string_view candidate : candidates) {
    if (cures({candidate})) {
      return Switches{candidate};
    }
  }
  if (!cures(candidates)) {
    return std::nullopt;
  }
  Switches needed = candidates;
  // No single one was enough, so two are the least.
  for (std::size_t index = needed.size(); index > 0 && needed.size() > 2; --index) {
    Switches fewer = needed;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index - 1));
    if (cures(fewer)) {
      needed = std::move(fewer);
    }
  }
  return needed;
}

}  // namespace vkvet
