// Times the reference, with all its checks, beside the driver that VK_DRIVER_FILES names: lavapipe. Both run the same
// dispatches on all cores. The reference's time includes translating the shader; the driver's leaves compiling out.
//
//   vkvet-bench-reference [CASE@VARIANT...]

#include <cmath>
#include <iostream>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "compute/reference/plans/plan_memory.hpp"
#include "compute/worker/executor.hpp"

namespace vkvet {
namespace {

constexpr std::array kDefaultIds{"add/type=f32/a=1024x512/b=1024x1@portable",
                                 "im2col/dst=f16/in=64x64x32x1/k=3x3/s=1/p=1/d=1@portable",
                                 "softmax/a=2048x128@portable",
                                 "rms_norm/a=2048x128@subgroup",
                                 "matmul/a=f16/b=f32/m=1024/n=1/k=1024@portable",
                                 "matmul/a=q4_K/b=f32/m=1024/n=1/k=2048@matvec",
                                 "matmul/a=f32/b=f32/m=256/n=128/k=256@portable",
                                 "matmul/a=q8_0/b=f32/m=256/n=128/k=512@int_dot",
                                 "matmul/a=f16/b=f16/m=256/n=256/k=256@coopmat",
                                 "attention/d=64/heads=4/kv_heads=2/n=64/kv=256/mask=ragged@portable",
                                 "attention/d=64/heads=4/kv_heads=2/n=64/kv=256/mask=ragged@coopmat"};

double reference_microseconds(const Problem& problem, const Plan& plan, const reference::Target& target) {
  constexpr int kRounds = 3;
  reference::PlanMemory memory(problem, plan, {});
  std::vector<double> rounds(kRounds);
  for (double& microseconds : rounds) {
    memory.poison();
    for (const Dispatch& each : plan.dispatches) {
      const reference::Shader& shader = reference::shader_of(each.program);
      const reference::Dispatch dispatch = memory.describe(each);
      const auto workgroups = reference::choose_workgroups(dispatch.grid, ~std::size_t{0}, 0);
      const Stopwatch stopwatch;
      const reference::Execution execution = execute(shader, dispatch, target, workgroups);
      microseconds += stopwatch.seconds() * 1e6;
      if (execution.undecided || execution.fault() != nullptr) {
        throw std::runtime_error(execution.undecided ? *execution.undecided : describe(*execution.fault()));
      }
      memory.apply(execution);
    }
  }
  return std::ranges::min(rounds);
}

void compare(std::span<const char* const> ids) {
  constexpr double kTimingSeconds = 0.05;
  const Gpu gpu(0);
  const reference::Target target{.capabilities = gpu.found().capabilities};
  Executor executor(gpu, target.capabilities, [](const auto&) {});
  Table table{{"Case", "Driver", "Reference", "Ratio"}};
  double log_ratios = 0;
  for (const char* id : ids) {
    const ResultId parts = ResultId::parse(id);
    const Case parsed(parts.case_id);
    const Variant variant = parsed.variant(parts.variant.value_or(kPortable), target.capabilities, false);
    const Result result = executor.run({.case_id = parsed.id(), .variant = variant.name, .timing_s = kTimingSeconds});
    if (result.samples_us.empty()) {
      throw std::runtime_error(concat(id, ": ", result.detail));
    }
    const double driver = std::ranges::min(result.samples_us);
    const double ours = reference_microseconds(parsed.problem(), variant.plan(result.tuning), target);
    table.push_back({id, format_microseconds(driver), format_microseconds(ours), formatted("{:.1f}", ours / driver)});
    log_ratios += std::log(ours / driver);
  }
  std::cout << gpu.found().device.name << '\n' << terminal_table(table);
  std::cout << formatted("Geometric mean: {:.1f}\n", std::exp(log_ratios / static_cast<double>(ids.size())));
}

}  // namespace
}  // namespace vkvet

int main(int count, const char** arguments) try {
  const std::span<const char* const> named(arguments + 1, count - 1);
  vkvet::compare(named.empty() ? vkvet::kDefaultIds : named);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
