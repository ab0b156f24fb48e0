#pragma once

// Finds what a user wants reproduced: one of our results, a dispatch that `check` kept, or any other shader case.

#include "compute/cases/shader_case.hpp"
#include "probe/discovery/machine.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

struct ReproRequest {
  std::string name;     // A case's folder, a pipeline that `check` found at fault, or as for result_named().
  std::string run;      // Where to look for a result.
  DeviceChoice choice;  // Where to look for its driver, or which device to run a case without a run on.
  std::string tool_version;
};

struct ReproSource {
  bool is_own_kernel = false;  // Otherwise its shader and its buffers are a user's.
  Run run;                     // With the one result, which for a case that never ran is only a name.
  std::string found_in;        // The id of the run that this is an excerpt of.
  std::vector<ShaderCase> dispatches;
  // Of our own kernel: so many of the first are small enough that the reference ran them whole.
  std::size_t short_dispatches = 0;
  std::string omission;                           // What of our plan is in no dispatch here.
  std::map<std::string, std::string> plan_files;  // Of our own kernel: plan.json and the shaders.
  std::optional<LocalDevice> local;               // The run's device and driver build, if this machine has them.

  const Result& result() const { return run.results.front(); }
};

// Throws InputError.
ReproSource find_repro_source(const ReproRequest& request);

}  // namespace vkvet
