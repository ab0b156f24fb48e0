#pragma once

#include <string_view>
#include <vector>

#include "engines/logs/log.hpp"

namespace vkvet {

// The Vulkan devices in the output of llama.cpp, ollama, koboldcpp and other programs on ggml, each with its cases of
// test-backend-ops.
std::vector<LoggedDevice> read_ggml_devices(std::string_view text);

}  // namespace vkvet
