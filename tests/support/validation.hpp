#pragma once

#include <map>
#include <string>

#include "base/os/files.hpp"

namespace vkvet {

// The variables that put a Vulkan program under the validation layer, which writes its messages to `log`.
inline std::map<std::string, std::string> validation_environment(const std::filesystem::path& log = "stdout") {
  return {{"VK_ADD_LAYER_PATH", install_folder() / "validation"},
          {"VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"},
          {"VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true"},
          {"VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING", "false"},
          {"VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn"},
          {"VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG"},
          {"VK_KHRONOS_VALIDATION_LOG_FILENAME", log}};
}

}  // namespace vkvet
