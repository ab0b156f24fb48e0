#pragma once

#include "engines/ggml/settings.hpp"
#include "probe/discovery/machine.hpp"

namespace vkvet {

// ggml's settings for these devices of this machine: the policy, with the cures and tunings that `exec` would apply.
GgmlEnv local_ggml_env(const std::filesystem::path& policy_file, std::span<const LocalDevice> devices);

}  // namespace vkvet
