#pragma once

// What a program is kept from on one device. The layer, `exec` and the engines' settings all decide it here.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "quirks/policy/policy.hpp"

namespace vkvet::layer {

enum class HideCause {
  kDenied,     // By the policy.
  kSuspected,  // Of a standing failure that nothing else avoids, or of a known fault in the program's engine.
  kRequested,  // By the user, a cure or a tuning.
  kImplied     // It cannot be kept without something else that is hidden.
};

struct Hidden {
  HideCause cause = HideCause::kDenied;
  std::string reason;
};

struct Cap {
  std::uint64_t value = 0;
  std::string reason;
};

struct Restrictions {
  std::map<std::string, Hidden, std::less<>> hidden;  // Features, and parts of features.
  std::map<std::string, Cap, std::less<>> caps;       // By the names of Vulkan's limits.
  std::uint32_t least_subgroup_size = 0;              // What minSubgroupSize is raised to.

  bool hides(std::string_view feature) const { return hidden.contains(feature); }
};

bool has_verdict(const Policy& policy, std::string_view feature, Verdict verdict);

// What the policy calls for, then the `requested` features, and whatever must go with those. `engine` is a name from
// known_engines.hpp, or empty.
Restrictions restrictions_for(const Policy& policy, const std::vector<std::string>& requested = {},
                              std::string_view engine = {});

// The standing failures and hangs of kernels that use nothing that is hidden. They point into the policy.
std::vector<const Fault*> unavoided_faults(const Policy& policy, const Restrictions& restrictions);

}  // namespace vkvet::layer
