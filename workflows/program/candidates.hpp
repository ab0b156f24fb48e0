#pragma once

// Which changes are worth trying on a program, judged by what its first run did with Vulkan. The likeliest come first.

#include "quirks/layer/report.hpp"
#include "quirks/policy/policy.hpp"
#include "workflows/program/change.hpp"

namespace vkvet {

// `policies` are those of the report's devices: what they deny or suspect comes first.
std::vector<SettingChange> cure_candidates(const LayerReport& report, std::span<const Policy> policies);

// The run was under the policy, so the report has no denied feature. No candidate undoes a part of `cures`.
std::vector<SettingChange> speed_candidates(const LayerReport& report, const Settings& cures);

}  // namespace vkvet
