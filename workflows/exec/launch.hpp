#pragma once

// How `exec` starts a program.

#include "base/os/process.hpp"
#include "engines/settings.hpp"

namespace vkvet {

struct LaunchRequest {
  std::vector<std::string> command;
  std::set<std::string> hide;  // On every device, besides what the policy and the saved settings hide.
  std::string device;          // The one that the program will use, as --device takes it; empty if it is not known.
};

struct Launch {
  Command command;                    // Under the layer, with the saved settings.
  std::vector<std::string> warnings;  // That a device is broken comes first.
  std::string summary;                // One line: what is applied.
};

// Finds whatever would keep the policy from the program, of which the loader and the layer would only warn. Throws
// InputError for a program that does not exist, and for a bad rule, policy file or settings file.
Launch prepare_launch(const LaunchRequest& request);

}  // namespace vkvet
