#include "workflows/check/program_check.hpp"

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/scratch_path.hpp"
#include "quirks/layer/known_engines.hpp"
#include "workflows/check/device_judge.hpp"
#include "workflows/exec/inventory.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

Supervised under_capture(const CheckRequest& request, const fs::path& folder) {
  Settings settings = request.settings;
  LayerOptions options{.report_file = folder / "layer-report"};
  add_capture(folder, request.per_pipeline, settings, options);
  return {.program = through_launcher({request.command, layer_environment(settings, options)}),
          .limits = request.limits,
          .layer_report = options.report_file};
}

// The layer records few capabilities, and a wrapper may have given the program a driver that this process cannot see.
void complete_capabilities(Subject& subject, std::span<const LocalDevice> local_devices) {
  for (const LocalDevice& local : local_devices) {
    if (local.device == subject.device &&
        local.capabilities.limit("subgroupSize") == subject.capabilities.limit("subgroupSize")) {
      subject.capabilities = local.capabilities;
    }
  }
}

void count_dispatches(const capture::RecordedDevice& device, ProgramCheck& check) {
  for (const auto& [index, pipeline] : device.pipelines) {
    check.dispatches += pipeline.status.dispatches;
    check.pipelines += pipeline.status.dispatches > 0 ? 1 : 0;
    std::ranges::transform(check.left_out, pipeline.status.left_out, check.left_out.begin(), std::plus());
  }
}

}  // namespace

std::size_t ProgramCheck::count(reference::Finding finding) const {
  return std::ranges::count(findings, finding, &DispatchFinding::finding);
}

const DispatchFinding* ProgramCheck::first_problem() const {
  const auto found = std::ranges::find_if(findings, &DispatchFinding::is_problem);
  return found != findings.end() ? &*found : nullptr;
}

void add_capture(const fs::path& folder, std::uint32_t per_pipeline, Settings& settings, LayerOptions& options) {
  options.second_layer = capture::kCaptureLayer;
  settings.env[capture::kFolderVariable] = folder;
  settings.env[capture::kPerPipelineVariable] = std::to_string(per_pipeline);
  for (const layer::KnownEngine& engine : layer::known_engines()) {
    if (!engine.naming_variable.empty()) {
      settings.env[std::string(engine.naming_variable)] = "1";
    }
  }
}

void judge_recording(const fs::path& folder, const CheckRequest& request, std::span<const LocalDevice> local_devices,
                     ProgramCheck& check) {
  check.tool_version = request.tool_version;
  std::vector<capture::RecordedDevice> devices = capture::read_recording(folder);
  JudgingTime time{.deadline = after(request.budget)};
  for (capture::RecordedDevice& device : devices) {
    complete_capabilities(device.subject, local_devices);
    time.dispatches_left += shares_of(device);
  }
  for (const capture::RecordedDevice& device : devices) {
    count_dispatches(device, check);
    judge_device(request, device, time, check);
  }
}

ProgramCheck check_program(const CheckRequest& request, const std::function<void(const ProgramRun&)>& on_end) {
  const std::vector<LocalDevice> local_devices = request.device ? std::vector{*request.device} : devices_if_any();
  const ScratchPath scratch(make_private_folder());
  const Supervised what = under_capture(request, scratch.path());
  ProgramCheck check;
  try {
    ReplayedInput input = ReplayedInput::standard_input();
    check.run = supervise(what, input);
  } catch (const Interrupted&) {
    check.was_interrupted = true;
    check.run.vulkan = read_layer_report(what.layer_report);
  }
  if (on_end) {
    on_end(check.run);
  }
  judge_recording(scratch.path(), request, local_devices, check);
  return check;
}

}  // namespace vkvet
