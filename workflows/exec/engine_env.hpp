#pragma once

#include "engines/engine.hpp"
#include "probe/discovery/machine.hpp"

namespace vkvet {

// The engine's variables for these devices of this machine: the policy, with the cures and tunings that `exec` would
// apply.
EngineEnv local_engine_env(const Engine& engine, const std::filesystem::path& policy_file,
                           std::span<const LocalDevice> devices);

}  // namespace vkvet
