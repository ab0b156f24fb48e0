#include "quirks/layer/warnings.hpp"

#include <algorithm>

#include "base/core/strings.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet::layer {
namespace {

std::string device_of(const Policy& policy) { return describe(policy.subject.device, policy.subject.setup); }

}  // namespace

std::optional<std::string> broken_device_warning(const Policy& policy) {
  if (!policy.health.is_broken()) {
    return std::nullopt;
  }
  return concat(device_of(policy), " is broken: ", policy.health.reason, ". No setting makes it safe.");
}

std::optional<std::string> unprobed_device_warning(const Policy& policy) {
  // A run of `check` or of an engine's tests measures none of these.
  const auto is_measured = [](const auto& feature) { return feature.second.source == Source::kMeasured; };
  if (policy.probed != 0 && (!policy.families.empty() || std::ranges::any_of(policy.features, is_measured))) {
    return std::nullopt;
  }
  return concat(device_of(policy), " was never probed, so what is left on is untested: run `vkvet probe`.");
}

std::optional<std::string> unavoided_failure_warning(const Policy& policy, const Restrictions& restrictions) {
  const std::vector<const Fault*> faults = unavoided_faults(policy, restrictions);
  if (faults.empty()) {
    return std::nullopt;
  }
  return concat(device_of(policy), " has ", count_of(faults.size(), "known failure"), " that hiding does not avoid",
                faults.size() > 1 ? ", such as " : ": ", describe(*faults.front()), ". See `vkvet policy`.");
}

std::vector<std::string> engine_warnings(const KnownEngine& engine, const Device& device,
                                         const Restrictions& restrictions) {
  std::vector<std::string> warnings;
  if (restrictions.hides(engine.needs)) {
    warnings.push_back(concat(engine.programs, " cannot run on ", describe(device), " without ", engine.needs,
                              ": use another driver version or device, or allow it with an override."));
  }
  if (restrictions.hides(engine.always_uses)) {
    warnings.push_back(concat(engine.programs, " use ", engine.always_uses, " on ", describe(device),
                              " even when it is hidden: check their results against the CPU's."));
  }
  return warnings;
}

}  // namespace vkvet::layer
