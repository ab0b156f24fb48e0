#pragma once

#include "engines/ggml/settings.hpp"

namespace vkvet {

inline constexpr std::array<FeatureFlag, 5> kGgmlFeatureFlags{{
    {"coopmat", "GGML_VK_DISABLE_COOPMAT"},
    {"coopmat2", "GGML_VK_DISABLE_COOPMAT2"},
    {"fp16", "GGML_VK_DISABLE_F16"},
    {"bf16", "GGML_VK_DISABLE_BFLOAT16"},
    {"int_dot", "GGML_VK_DISABLE_INTEGER_DOT_PRODUCT"},
}};

// A variable of ggml's that replaces one of Vulkan's limits, on every device.
struct SizeVariable {
  std::string_view limit;
  std::string_view variable;
};

inline constexpr std::array<SizeVariable, 2> kGgmlSizeVariables{{
    {"maxBufferSize", "GGML_VK_FORCE_MAX_BUFFER_SIZE"},
    {"maxMemoryAllocationSize", "GGML_VK_FORCE_MAX_ALLOCATION_SIZE"},
}};

// ggml's settings if this were its only device.
EngineEnv ggml_env_of_device(const EngineDevice& device);

}  // namespace vkvet
