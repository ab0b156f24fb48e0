// Seeded random shaders, and damaged modules. VKVET_TEST_SHADERS=N tries N shaders in each test.

#include <gmock/gmock.h>

#include "base/core/embedded.hpp"
#include "base/core/error.hpp"
#include "compute/kernels/common/kernel.hpp"
#include "tests/reference/support/devices.hpp"
#include "tests/reference/support/driver.hpp"
#include "tests/reference/support/random_shader.hpp"

namespace vkvet {
const EmbeddedFiles& embedded_shaders();
}

namespace vkvet::reference {
namespace {

TEST(RandomShaders, AgreeWithTheDriver) {
  const int first = number_from_environment("VKVET_TEST_SEED", 1);
  for (int seed = first; seed < first + number_from_environment("VKVET_TEST_SHADERS", 16); ++seed) {
    const std::string glsl = random_shader(seed);
    // The optimiser turns variables into phis, and calls into nested loops with breaks.
    Sample sample(glsl, {.workgroups = 2, .seed = static_cast<std::uint32_t>(seed), .optimises = seed % 2 == 0});
    const Judgement judgement = sample.judge(Driver::get().capabilities(), Driver::get().run(sample));
    EXPECT_EQ(to_string(judgement.finding), "agrees") << "seed " << seed << ": " << judgement.detail << glsl;
  }
}

// Most changes to a word make a module invalid. Those to a literal, or of an id to a near one, often leave it valid.
void damage(std::vector<std::uint32_t>& spirv, Dice& dice) {
  constexpr std::size_t kHeaderWords = 5;
  std::uint32_t& word = spirv[dice.between(kHeaderWords, spirv.size() - 1)];
  word = dice.one_of<std::uint32_t>({word + 1, word - 1, word + 2, word ^ 1U << dice.between(0, 31), 0, ~0U, 1U << 31});
}

struct Outcomes {
  int refused = 0;
  int executed = 0;
};

// Any answer will do, as long as there is one.
void execute_damaged(const std::vector<std::uint32_t>& spirv, Dispatch dispatch, Dice& dice, Outcomes& outcomes) try {
  const Shader shader(spirv);
  for (std::uint32_t id = 0; id < 16; ++id) {
    dispatch.specialisation[id] = dice.one_of<std::uint64_t>({1, 2, 4, 8, 16, 16, 32, 32, 64, dice.between(0, 70)});
  }
  dispatch.specialisation[dice.between(0, 64)] = dice.one_of<std::uint64_t>({0, 1U << 20, ~0U});
  dispatch.push_constants.resize(128);
  for (std::size_t index = 0; index < 32; ++index) {
    set_element(dispatch.push_constants, index, dice.one_of<std::uint32_t>({0, 1, 8, 8, 33, 64, ~0U}));
  }
  const Execution execution = execute(shader, dispatch, with_subgroups_of(4U << dice.between(0, 5)),
                                      choose_workgroups(dispatch.grid, 2, 0), {.seconds = 0.02, .bytes = 64 << 20});
  outcomes.executed += execution.workgroups.empty() ? 0 : 1;
} catch (const InputError&) {
  ++outcomes.refused;
}

TEST(DamagedModules, AreRefusedOrExecutedButNeverCrash) {
  constexpr int kDamagesOfEach = 12;
  const int first = number_from_environment("VKVET_TEST_SEED", 1);
  Dice dice(first);
  Outcomes outcomes;
  for (int seed = first; seed < first + number_from_environment("VKVET_TEST_SHADERS", 12); ++seed) {
    Sample sample(random_shader(seed), {.workgroups = 2, .optimises = true});
    for (std::uint32_t binding = 4; binding < 10; ++binding) {
      sample.dispatch.bindings.push_back({.binding = binding, .buffer = binding % 4, .bytes = 4096});
    }
    const auto ours = std::next(embedded_shaders().begin(),
                                static_cast<std::ptrdiff_t>(dice.between(0, embedded_shaders().size() - 1)));
    const std::span<const std::uint32_t> our_code = spirv_of({.shader = std::string(ours->first)});
    for (int i = 0; i < 2 * kDamagesOfEach; ++i) {
      std::vector<std::uint32_t> spirv = i % 2 == 0 ? sample.spirv() : std::vector(our_code.begin(), our_code.end());
      if (i >= 4) {
        damage(spirv, dice);
      }
      execute_damaged(spirv, sample.dispatch, dice, outcomes);
    }
  }
  EXPECT_GT(outcomes.refused, 0);
  EXPECT_GT(outcomes.executed, 0);
  RecordProperty("refused", outcomes.refused);
  RecordProperty("executed", outcomes.executed);
}

}  // namespace
}  // namespace vkvet::reference
