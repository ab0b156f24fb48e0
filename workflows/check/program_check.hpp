#pragma once

// Runs a program under the capture layer, and has the reference judge its dispatches.

#include <functional>

#include "compute/reference/judgement.hpp"
#include "engines/settings.hpp"
#include "probe/capture/records.hpp"
#include "probe/discovery/machine.hpp"
#include "quirks/matching/rule.hpp"
#include "quirks/model/result.hpp"
#include "workflows/exec/layer_environment.hpp"
#include "workflows/program/supervision.hpp"

namespace vkvet {

struct CheckRequest {
  std::vector<std::string> command;
  Settings settings;  // To run it with.
  std::string tool_version;
  std::optional<LocalDevice> device;  // Set if the settings confine the program to its driver.
  TimeLimits limits;
  std::uint32_t per_pipeline = capture::kDefaultPerPipeline;
  Seconds budget{30};            // For the reference, over all dispatches.
  std::filesystem::path output;  // Where to keep every dispatch as a case.
  bool keeps_faults = true;      // Without `output`, in the data folder.
};

struct DispatchFinding {
  std::size_t device = 0;  // An index into ProgramCheck::devices.
  std::string shader_hash;
  std::string name;
  std::string pipeline;                 // Its name, and a hash of its shader and constants: the same in every run.
  std::vector<std::string> features;    // Those that its shader declares.
  std::optional<std::uint64_t> number;  // Among the dispatches of its device. None if that is not known.
  reference::Finding finding = reference::Finding::kUndecided;
  Outcome outcome = Outcome::kSkipped;
  std::string detail;          // May quote values from the program's buffers.
  std::filesystem::path kept;  // The folder of its case, if it was kept.

  // A fault, or the dispatch in which the program crashed, hung or lost the device, whoever is to blame.
  bool is_problem() const { return finding == reference::Finding::kShaderFault || is_failure(outcome); }
};

struct ProgramCheck {
  std::string tool_version;
  ProgramRun run;
  bool was_interrupted = false;  // While the program ran.
  bool is_cut_short = false;     // By an interrupt while it was judged.
  std::vector<Subject> devices;
  std::vector<DispatchFinding> findings;  // In the program's order.
  std::uint64_t dispatches = 0;           // All that it recorded into command buffers.
  std::size_t pipelines = 0;              // Those that have a dispatch.
  std::size_t pipelines_without_finding = 0;
  std::array<std::uint64_t, capture::kLeftOutReasons> left_out{};

  std::size_t count(reference::Finding finding) const;
  const DispatchFinding* first_problem() const;
};

// Has the layers record a program that starts with these settings and options, into a folder that exists.
void add_capture(const std::filesystem::path& folder, std::uint32_t per_pipeline, Settings& settings,
                 LayerOptions& options);

// Fills in the rest of `check`, whose `run` says how the recorded program ended.
void judge_recording(const std::filesystem::path& folder, const CheckRequest& request,
                     std::span<const LocalDevice> local_devices, ProgramCheck& check);

// An interrupt ends the program, and what was recorded until then is still judged. Throws InputError if the program
// cannot be started. `on_end` is called between its end and the judging.
ProgramCheck check_program(const CheckRequest& request, const std::function<void(const ProgramRun&)>& on_end = {});

}  // namespace vkvet
