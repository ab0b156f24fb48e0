#include "workflows/repro/source.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/cases/derived/plan_cases.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/check/check_runs.hpp"
#include "workflows/check/kept_cases.hpp"
#include "workflows/check/recorded_case.hpp"
#include "workflows/repro/excerpt.hpp"
#include "workflows/stored/named_result.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr Seconds kTimeForPlan{20};

// Its name may differ, since a driver's variables can change that.
std::optional<LocalDevice> find_same_build(const Device& wanted, const DeviceChoice& choice) {
  const auto build_of = [](const Device& device) {
    return std::tie(device.vendor_id, device.device_id, device.driver_id, device.driver_version, device.driver_info);
  };
  try {
    for (LocalDevice& local : find_devices(choice).devices) {
      if (build_of(local.device) == build_of(wanted) && !local.device.stub) {
        return std::move(local);
      }
    }
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error&) {
    return std::nullopt;  // This machine has no device at all.
  }
  return std::nullopt;
}

// It only names the case and the device.
Run run_of_case(const ShaderCase& shader_case, const LocalDevice& local, const std::string& tool_version) {
  const ProgramCheck check{.tool_version = tool_version,
                           .devices = {{local.device, current_setup(local.device), local.capabilities}}};
  return run_of_finding(check, {.shader_hash = capture::shader_hash(shader_case.spirv),
                                .name = as_plain_name(shader_case.name),
                                .pipeline = shader_case_id(shader_case),
                                .features = features_of(shader_case)});
}

ReproSource source_of_folder(const fs::path& folder, const ReproRequest& request) {
  ReproSource source{.dispatches = {read_shader_case(folder)}, .short_dispatches = 1};
  std::optional<Run> run = read_case_run(folder);
  source.local = run ? find_same_build(run->device, request.choice) : find_devices(request.choice).devices.front();
  if (!run) {
    run = run_of_case(source.dispatches.front(), *source.local, request.tool_version);
  }
  source.run = excerpt(*run, run->results.front());
  source.found_in = run->id;
  return source;
}

ReproSource source_of_own_result(const Run& run, const Result& result, const DeviceChoice& choice) {
  const std::vector<Result> variants = planned_results(result.case_id, run.capabilities, true);
  const auto ours = std::ranges::find(variants, result.variant, &Result::variant);
  if (ours == variants.end() || ours->shader_hash != result.shader_hash) {
    throw InputError(
        formatted("the shader of {} has changed since run {}: probe it again", printable(result.id()), run.id));
  }
  ReproSource source{.is_own_kernel = true,
                     .run = excerpt(run, result),
                     .found_in = run.id,
                     .plan_files = reproduction_files(result, run.capabilities),
                     .local = find_same_build(run.device, choice)};
  PlanCases cases = plan_cases(result, run.capabilities, result.seed.value_or(run.seed), kTimeForPlan);
  source.dispatches = std::move(cases.dispatches);
  source.short_dispatches = cases.small_ones;
  source.omission = std::move(cases.omission);
  return source;
}

fs::path kept_fault_of(std::string_view pipeline, const std::optional<Device>& device) {
  const std::optional<fs::path> folder = find_kept_fault(pipeline, device);
  if (!folder) {
    throw InputError(formatted("no dispatch of {} is kept in {}: name its folder, or run `vkvet check` again",
                               printable(pipeline), faults_folder().string()));
  }
  return *folder;
}

}  // namespace

ReproSource find_repro_source(const ReproRequest& request) {
  if (std::error_code no_such_name; fs::exists(fs::path(request.name) / kCaseManifest, no_such_name)) {
    return source_of_folder(request.name, request);
  }
  if (const ResultId id = ResultId::parse(request.name); id.variant == kRecordedVariant) {
    return source_of_folder(kept_fault_of(id.case_id, std::nullopt), request);
  }
  const auto [run, result] = result_named(request.name, request.run);
  if (result.variant == kRecordedVariant) {
    return source_of_folder(kept_fault_of(result.case_id, run.device), request);
  }
  if (!result.engine.empty()) {
    throw InputError(formatted("{} is a test of {}, whose shaders vkvet does not have: `vkvet check` records them",
                               printable(result.id()), printable(result.engine)));
  }
  return source_of_own_result(run, result, request.choice);
}

}  // namespace vkvet
