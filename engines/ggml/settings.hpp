#pragma once

// Policy as the GGML_VK_* variables of llama.cpp, whisper.cpp and stable-diffusion.cpp. ggml takes a flag as on if it
// is set at all.

#include "engines/environment.hpp"

namespace vkvet {

// The variables hold for a whole process, so one is given only if it costs none of the other devices anything. Software
// devices count only if there is no other, since ggml leaves them out by itself.
EngineEnv ggml_env(std::span<const EngineDevice> devices);

// The same with only the cures that the policies hold.
EngineEnv ggml_env(std::span<const Policy> policies);

}  // namespace vkvet
