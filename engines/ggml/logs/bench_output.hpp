#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

// The names of the GPUs in llama-bench's CSV, JSON, JSON lines or SQL, if it ran on Vulkan. Its Markdown names none.
std::vector<std::string> benchmarked_devices(std::string_view text);

}  // namespace vkvet
