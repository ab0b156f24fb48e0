// Our own kernels, on the reference as devices that are not here.
//
// With VKVET_TEST_SHAPES=N it runs every variant and tuning of N drawn shapes of each kernel, and of the quick cases,
// as every recorded device. Without it, a seeded share of that.

#include <gmock/gmock.h>

#include <set>

#include "base/text/text.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/common/host.hpp"
#include "compute/reference/plans/plan_run.hpp"
#include "compute/reference/spirv/module.hpp"
#include "tests/reference/support/devices.hpp"

namespace vkvet::reference {
namespace {

// A variant with one tuning, as one device would run it.
struct Trial {
  std::string case_id;
  std::string_view device;
  std::string variant;
  Tuning tuning;
};

// Two devices that would run the same programs with the same subgroups need only one trial.
std::string identity_of(const std::string& case_id, const Plan& plan, const Capabilities& capabilities) {
  std::string identity = case_id;
  for (const vkvet::Dispatch& dispatch : plan.dispatches) {
    const vkvet::Program& program = dispatch.program;
    const bool may_use_subgroups =
        std::ranges::any_of(shader_of(program).module().declarations(), [](const Instruction& each) {
          return each.opcode == Op::OpCapability && spv::Capability{each[0]} == spv::Capability::GroupNonUniform;
        });
    const std::uint64_t subgroup_size =
        program.subgroup_size != 0 ? program.subgroup_size : *capabilities.limit("subgroupSize");
    identity += formatted(" {} {} {} {}", program.shader, program.lanes, may_use_subgroups ? subgroup_size : 0,
                          dispatch.groups);
    identity += testing::PrintToString(program.constants) + testing::PrintToString(dispatch.arguments);
  }
  return identity;
}

class OurKernel : public testing::TestWithParam<std::string> {
 protected:
  OurKernel() {
    for (const std::string_view name : kRecordedDevices) {
      devices_[name] = recorded_device(name);
    }
  }

  static const Kernel& kernel() { return *std::ranges::find(all_kernels(), GetParam(), &Kernel::name); }

  static std::vector<std::string> case_ids(int shapes, bool with_quick_cases, Dice& dice) {
    std::vector<std::string> all = with_quick_cases ? kernel().quick : std::vector<std::string>();
    for (int i = 0; kernel().draw && i < shapes; ++i) {
      all.push_back(kernel().draw(dice));
    }
    for (std::string& parameters : all) {
      parameters = parameters.empty() ? GetParam() : concat(GetParam(), "/", parameters);
    }
    return all;
  }

  void add_trials(const std::string& id, std::vector<Trial>& trials) {
    const Case parsed(id);
    for (const auto& [device, capabilities] : devices_) {
      for (const Variant& variant : parsed.variants(capabilities, false)) {
        for (const Tuning& tuning : variant.unsupported.empty() ? variant.tunings : std::vector<Tuning>()) {
          if (seen_.insert(identity_of(id, variant.plan(tuning), capabilities)).second) {
            trials.push_back({id, device, variant.name, tuning});
          }
        }
      }
    }
  }

  VariantCheck run(const Trial& trial, std::uint32_t seed) {
    constexpr double kSeconds = 300;
    constexpr std::array kLayouts{MatrixLayout::kByRows, MatrixLayout::kScrambled, MatrixLayout::kInPairs};
    const Target target{.capabilities = devices_.at(trial.device),
                        .matrix_layout = kLayouts.at(seed % kLayouts.size())};
    const Case parsed(trial.case_id);
    const Variant variant = parsed.variant(trial.variant, target.capabilities, false);
    const Plan plan = variant.plan(trial.tuning);
    return PlanRun(parsed.problem(), variant, plan, seed, target, kSeconds).run_all();
  }

 private:
  std::map<std::string_view, Capabilities> devices_;
  std::set<std::string> seen_;
};

TEST_P(OurKernel, IsRightAndDefinedOnEveryDevice) {
  constexpr std::size_t kTrialsInShare = 10;
  const int shapes = number_from_environment("VKVET_TEST_SHAPES", 0);
  Dice dice(number_from_environment("VKVET_TEST_SEED", 1));
  std::vector<Trial> trials;
  for (const std::string& id : case_ids(shapes != 0 ? shapes : 2, shapes != 0 || !kernel().draw, dice)) {
    add_trials(id, trials);
  }
  ASSERT_FALSE(trials.empty());
  const std::size_t count = shapes != 0 ? trials.size() : std::min(trials.size(), kTrialsInShare);
  for (std::size_t i = 0; i < count; ++i) {
    std::swap(trials[i], trials[dice.between(i, trials.size() - 1)]);
  }
  parallel_for(count, [&](std::size_t i) {
    const Trial& trial = trials[i];
    const VariantCheck check = run(trial, static_cast<std::uint32_t>(i));
    EXPECT_EQ(to_string(check.finding), "agrees")
        << trial.case_id << "@" << trial.variant << " as " << trial.device << " "
        << testing::PrintToString(trial.tuning) << ": " << check.detail;
  });
  RecordProperty("distinct_trials", static_cast<int>(trials.size()));
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_kernels(), std::back_inserter(names), &Kernel::name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, OurKernel, testing::ValuesIn(kernel_names()), [](const auto& each) { return each.param; });

}  // namespace
}  // namespace vkvet::reference
