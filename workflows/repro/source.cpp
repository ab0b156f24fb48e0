#include "workflows/repro/source.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/cases/derived/plan_cases.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/model/shader_cases.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/check/check_runs.hpp"
#include "workflows/check/kept_cases.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/repro/case_source.hpp"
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

ReproSource source_of(const Run& run, const Result& result, const DeviceChoice& choice) {
  return {.run = excerpt(run, result), .found_in = run.id, .local = find_same_build(run.device, choice)};
}

ReproSource source_of_kept_case(const fs::path& folder, const DeviceChoice& choice) {
  const Run run = read_case_run(folder);
  ReproSource source = source_of(run, run.results.front(), choice);
  source.dispatches = {read_shader_case(folder)};
  return source;
}

ReproSource source_of_probed_case(const Run& run, const Result& result, const DeviceChoice& choice) {
  ReproSource source = source_of(run, result, choice);
  CaseFolders folders;
  folders.pick(result.id());
  add_case_dispatch(folders.dispatch_of(result), source);
  return source;
}

ReproSource source_of_own_result(const Run& run, const Result& result, const DeviceChoice& choice) {
  const std::vector<Result> variants = planned_results(result.case_id, run.capabilities, true);
  const auto ours = std::ranges::find(variants, result.variant, &Result::variant);
  if (ours == variants.end() || ours->shader_hash != result.shader_hash) {
    throw InputError(
        formatted("the shader of {} has changed since run {}: probe it again", printable(result.id()), run.id));
  }
  ReproSource source = source_of(run, result, choice);
  source.is_own_kernel = true;
  source.plan_files = reproduction_files(result, run.capabilities);
  PlanCases cases = plan_cases(result, run.capabilities, result.seed.value_or(run.seed), kTimeForPlan);
  source.dispatches = std::move(cases.dispatches);
  if (source.local &&
      reset_risk(policy_from(refreshed_policy_file(), {run.device, run.setup, run.capabilities}), result)) {
    for (ShaderCase& dispatch : source.dispatches) {
      dispatch.may_reset_gpu = true;
    }
  }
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
  if (is_kept_case(request.name)) {
    return source_of_kept_case(request.name, request.choice);
  }
  if (const ResultId id = ResultId::parse(request.name); id.variant == kRecordedVariant) {
    return source_of_kept_case(kept_fault_of(id.case_id, std::nullopt), request.choice);
  }
  if (std::optional<ReproSource> cases = request.run.empty() ? source_of_cases(request) : std::nullopt) {
    return std::move(*cases);
  }
  const auto [run, result] = result_named(request.name, request.run);
  if (result.variant == kRecordedVariant && !result.engine.empty()) {
    return source_of_kept_case(kept_fault_of(result.case_id, run.device), request.choice);
  }
  if (is_shader_case(result.family)) {
    return source_of_probed_case(run, result, request.choice);
  }
  if (!result.engine.empty()) {
    throw InputError(formatted("{} is a test of {}, whose shaders vkvet does not have: `vkvet check` records them",
                               printable(result.id()), printable(result.engine)));
  }
  return source_of_own_result(run, result, request.choice);
}

}  // namespace vkvet
