// Takes each barrier out of our kernels in turn. With VKVET_TEST_SHAPES=N it does so for every kernel, variant and
// recorded device, on N drawn shapes, and lists the barriers whose loss was never a fault.

#include <gmock/gmock.h>

#include "base/text/text.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/reference/plans/plan_memory.hpp"
#include "compute/reference/spirv/module.hpp"
#include "tests/reference/support/devices.hpp"

namespace vkvet::reference {
namespace {

// The module without its n-th OpControlBarrier, or nothing if it has fewer.
std::optional<std::vector<std::uint32_t>> without_barrier(std::span<const std::uint32_t> spirv, int skipped) {
  constexpr std::size_t kHeaderWords = 5;
  for (std::size_t at = kHeaderWords; at < spirv.size(); at += spirv[at] >> spv::WordCountShift) {
    if (Op{spirv[at] & spv::OpCodeMask} == Op::OpControlBarrier && skipped-- == 0) {
      std::vector<std::uint32_t> rest(spirv.begin(), spirv.end());
      const auto first = rest.begin() + static_cast<std::ptrdiff_t>(at);
      rest.erase(first, first + (spirv[at] >> spv::WordCountShift));
      return rest;
    }
  }
  return std::nullopt;
}

class BarrierRemoval {
 public:
  void try_plan(const Problem& problem, const Plan& plan, const Target& target) {
    if (std::ranges::none_of(plan.dispatches, [&](const auto& dispatch) { return has_uncaught(dispatch.program); })) {
      return;
    }
    PlanMemory memory(problem, plan, {.seed = 1});
    memory.poison();
    for (const Transfer& transfer : plan.transfers) {
      memory.apply(transfer);
    }
    for (const vkvet::Dispatch& each : plan.dispatches) {
      const Dispatch dispatch = memory.describe(each);
      for (Mutant& mutant : mutants_of(each.program)) {
        if (mutant.shader) {
          const Execution execution = execute(*mutant.shader, dispatch, target, choose_workgroups(dispatch.grid, 2, 1));
          mutant.shader = execution.fault() != nullptr ? std::nullopt : mutant.shader;
        }
      }
      if (&each != &plan.dispatches.back()) {
        memory.apply(execute(shader_of(each.program), dispatch, target, choose_workgroups(dispatch.grid, 1 << 20, 1)));
      }
    }
  }

  // Barriers are named by their source file, without the form, and the function that holds them.
  std::map<std::string, bool> caught_by_name() const {
    std::map<std::string, bool> caught;
    for (const auto& [shader, mutants] : mutants_) {
      for (const Mutant& mutant : mutants) {
        caught[concat(text_before(shader, '.'), ": ", mutant.name)] |= !mutant.shader;
      }
    }
    return caught;
  }

 private:
  struct Mutant {
    std::string name;
    std::optional<Shader> shader;  // Nothing once it has been caught.
  };

  std::vector<Mutant>& mutants_of(const vkvet::Program& program) {
    const auto [entry, is_new] = mutants_.try_emplace(program.shader);
    const Module& module = shader_of(program).module();
    std::map<std::string, int> counts;
    for (std::uint32_t index = 0; is_new; ++index) {
      const auto spirv = without_barrier(spirv_of(program), static_cast<int>(entry->second.size()));
      if (!spirv) {
        break;
      }
      while (module.instruction(index).opcode != Op::OpControlBarrier) {
        ++index;
      }
      const std::string function(text_before(module.name(module.instruction(index).function), '('));
      entry->second.push_back({formatted("barrier {} of {}", ++counts[function], function), Shader(*spirv)});
    }
    return entry->second;
  }

  bool has_uncaught(const vkvet::Program& program) {
    return std::ranges::any_of(mutants_of(program), [](const Mutant& mutant) { return mutant.shader.has_value(); });
  }

  std::map<std::string, std::vector<Mutant>> mutants_;
};

// `choose` picks among a variant's tunings.
using ChooseTunings = std::function<std::span<const Tuning>(const Variant&)>;

void try_case(BarrierRemoval& removal, const std::string& id, std::string_view device, const ChooseTunings& choose) {
  // In this layout matrices of different uses cannot pass elements in registers, so they need their barriers.
  const Target target{.capabilities = recorded_device(device), .matrix_layout = MatrixLayout::kScrambled};
  const Case parsed(id);
  for (const Variant& variant : parsed.variants(target.capabilities, false)) {
    for (const Tuning& tuning : variant.unsupported.empty() ? choose(variant) : std::span<const Tuning>()) {
      removal.try_plan(parsed.problem(), variant.plan(tuning), target);
    }
  }
}

// Some barriers matter only with many blocks in a workgroup, with one staging buffer, with sinks, or with slices of k.
constexpr std::array kCasesForRareBarriers{"attention/d=32/heads=64/kv_heads=64/n=130/kv=300/mask=none",
                                           "attention/d=32/heads=24/kv_heads=1/n=3/kv=100/mask=none/sinks=1",
                                           "attention/d=512/heads=1/kv_heads=1/n=40/kv=150/mask=none",
                                           "matmul/a=q8_0/b=f32/m=70/n=37/k=512"};

TEST(TakingABarrierOut, IsCaughtInTheTilesOfAProductAndInAReduction) {
  BarrierRemoval removal;
  const auto portable = [](const Variant& variant) {
    return std::span(variant.tunings).first(variant.name == kPortable ? 1 : 0);
  };
  try_case(removal, "matmul/a=f32/b=f32/m=67/n=45/k=131", "rx6800", portable);
  try_case(removal, "softmax/a=1001x7", "a770", portable);
  const std::map<std::string, bool> caught = removal.caught_by_name();
  EXPECT_GE(caught.size(), 3);
  EXPECT_THAT(caught, testing::Each(testing::Pair(testing::_, true)));
}

TEST(TakingABarrierOut, IsCaughtInEveryKernel) {
  const int shapes = number_from_environment("VKVET_TEST_SHAPES", 0);
  if (shapes == 0) {
    GTEST_SKIP() << "it takes minutes, and runs when VKVET_TEST_SHAPES is set";
  }
  BarrierRemoval removal;
  Dice dice(number_from_environment("VKVET_TEST_SEED", 1));
  for (const Kernel& kernel : all_kernels()) {
    for (int i = 0; kernel.draw && i < shapes; ++i) {
      const std::string_view device = kRecordedDevices.at(i % kRecordedDevices.size());
      try_case(removal, concat(kernel.name, "/", kernel.draw(dice)), device, [&](const Variant& variant) {
        return std::span(variant.tunings).subspan(dice.between(0, variant.tunings.size() - 1), 1);
      });
    }
  }
  for (const char* id : kCasesForRareBarriers) {
    try_case(removal, id, "h100", [](const Variant& variant) { return std::span(variant.tunings); });
  }
  std::map<std::string, bool> caught = removal.caught_by_name();
  // This shader never has slices of k, so the barrier for them is never reached.
  EXPECT_EQ(caught.erase("matmul/registers/registers: barrier 2 of team_barrier"), 1);
  RecordProperty("barriers", static_cast<int>(caught.size()));
  for (const auto& [name, is_caught] : caught) {
    EXPECT_TRUE(is_caught) << name;
  }
}

}  // namespace
}  // namespace vkvet::reference
