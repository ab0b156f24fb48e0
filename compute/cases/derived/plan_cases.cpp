#include "compute/cases/derived/plan_cases.hpp"

#include "base/text/text.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/tunings.hpp"
#include "compute/reference/plans/plan_run.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kMostBytes = 1 << 30;

std::uint64_t bytes_in_cases(const Plan& plan) {
  std::uint64_t bytes = 0;
  for (const Dispatch& dispatch : plan.dispatches) {
    for (const std::size_t slice : dispatch.slices) {
      bytes += plan.slices[slice].buffer_bytes();
    }
  }
  return bytes;
}

// With copies of the buffers that it uses, as they are now.
ShaderCase case_of(const Dispatch& dispatch, const reference::PlanMemory& memory) {
  const Program& program = dispatch.program;
  const std::span<const std::uint32_t> spirv = spirv_of(program);
  ShaderCase shader_case{.name = as_plain_name(program.shader),
                         .spirv = {spirv.begin(), spirv.end()},
                         .dispatch = memory.describe(dispatch)};
  reference::Dispatch& own = shader_case.dispatch;
  own.requires_full_subgroups = program.full_subgroups;
  const std::vector<reference::Buffer> all = std::exchange(own.buffers, {});
  std::map<std::size_t, std::size_t> buffer_of_slice;
  for (const std::size_t slice : dispatch.slices) {
    if (buffer_of_slice.emplace(slice, own.buffers.size()).second) {
      const auto copy = std::make_shared<std::vector<std::byte>>(all[slice].bytes.begin(), all[slice].bytes.end());
      shader_case.storage.push_back(copy);
      own.buffers.push_back({.bytes = *copy, .device_address = program.by_address ? all[slice].device_address : 0});
    }
  }
  for (reference::Binding& binding : own.bindings) {
    binding.buffer = buffer_of_slice.at(binding.buffer);
  }
  return shader_case;
}

}  // namespace

PlanCases plan_cases(const Result& result, const Capabilities& capabilities, std::uint32_t seed, Seconds time) {
  const Case parsed(result.case_id);
  const Variant variant = parsed.variant(result.variant, capabilities, /*beyond_limits=*/true);
  const Plan plan = variant.plan(tuning_or_first(variant, result.tuning));
  if (plan.dispatches.empty()) {
    return {.omission = "It runs no shader, so it is no shader case."};
  }
  if (std::max(bytes_in_cases(plan), reference::PlanMemory::all_bytes(plan)) > kMostBytes) {
    return {.omission = formatted("Its buffers exceed {}, so it is not written as a shader case. A smaller one is.",
                                  format_bytes(kMostBytes))};
  }
  PlanCases cases;
  const reference::Target target{.capabilities = capabilities};
  reference::PlanRun run(parsed.problem(), variant, plan, seed, target, time.count());
  const reference::VariantCheck check =
      run.run_all([&](const Dispatch& dispatch) { cases.dispatches.push_back(case_of(dispatch, run.memory())); });
  cases.small_ones =
      std::ranges::count(check.dispatches, reference::Finding::kAgrees, &reference::DispatchCheck::finding);
  if (cases.dispatches.size() < plan.dispatches.size()) {
    cases.omission = formatted("Only {} of its {} dispatches are shader cases, since the reference got no further: {}.",
                               cases.dispatches.size(), plan.dispatches.size(), check.detail);
  }
  const std::uint64_t most_groups = capabilities.limit("maxComputeWorkGroupCount[0]").value_or(UINT32_MAX);
  for (ShaderCase& each : cases.dispatches) {
    if (each.dispatch.grid[0] > most_groups) {
      each.dispatch.grid[0] = most_groups;
      cases.omission = formatted("Only the first {} workgroups run, which is the device's limit.", most_groups);
    }
  }
  return cases;
}

}  // namespace vkvet
