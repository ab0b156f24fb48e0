#pragma once

// All that this machine knows of how to run a program on each of its devices. `exec` and an engine's settings both
// start from it, so that they agree.

#include "probe/discovery/machine.hpp"
#include "quirks/policy/policy.hpp"
#include "workflows/exec/reach.hpp"

namespace vkvet {

struct DevicePlan {
  Policy policy;                       // For the set-up that `applied` leaves.
  std::vector<SavedSettings> applied;  // The cures, then the tuning.
  std::vector<std::string> warnings;   // Of settings from another driver build.

  const Device& device() const { return policy.subject.device; }
};

std::vector<DevicePlan> plan_devices(const std::filesystem::path& policy_file, std::span<const LocalDevice> devices,
                                     const Recipient& recipient);

}  // namespace vkvet
