#include "compute/vulkan/runtime_folder.hpp"

#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"

namespace vkvet {

void provide_runtime_folder() {
  if (!is_writable(environment_variable(kRuntimeFolderVariable).value_or(""))) {
    std::error_code none;
    set_environment_variable(kRuntimeFolderVariable, std::filesystem::temp_directory_path(none));
  }
}

WithoutRuntimeFolder::WithoutRuntimeFolder() : folder_(environment_variable(kRuntimeFolderVariable)) {
  unset_environment_variable(kRuntimeFolderVariable);
}

WithoutRuntimeFolder::~WithoutRuntimeFolder() {
  if (folder_) {
    set_environment_variable(kRuntimeFolderVariable, *folder_);
  }
}

}  // namespace vkvet
