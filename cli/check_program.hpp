#pragma once

// The forms of `check` that judge a program's own shaders.

#include "cli/verb.hpp"
#include "probe/discovery/machine.hpp"
#include "quirks/model/run.hpp"
#include "workflows/check/program_check.hpp"

namespace vkvet {

struct CheckDisplay {
  bool verbose = false;
  bool json = false;
};

Exit check_command(const CheckRequest& request, const CheckDisplay& display);

// Each of `folders` is a shader case, or holds some.
Exit check_folders_on_driver(const std::vector<std::string>& folders, const DeviceChoice& choice, Seconds budget,
                             bool risky, const CheckDisplay& display);
Exit check_folders_as(const std::vector<std::string>& folders, const Run& run, Seconds time_for_each,
                      const CheckDisplay& display);

}  // namespace vkvet
