#pragma once

// Some builds of lavapipe back their memory with files in the user's runtime folder. Where there is none, vkMapMemory
// reports success and returns the address -1.

#include <optional>
#include <string>

namespace vkvet {

inline constexpr const char* kRuntimeFolderVariable = "XDG_RUNTIME_DIR";

// Names the temporary folder in that variable, unless it names one that can be written to. So that fault costs the
// check of mapping, and not every result.
void provide_runtime_folder();

// Takes the variable away while it lives.
class WithoutRuntimeFolder {
 public:
  WithoutRuntimeFolder();
  ~WithoutRuntimeFolder();
  WithoutRuntimeFolder(const WithoutRuntimeFolder&) = delete;
  WithoutRuntimeFolder& operator=(const WithoutRuntimeFolder&) = delete;

 private:
  std::optional<std::string> folder_;
};

}  // namespace vkvet
