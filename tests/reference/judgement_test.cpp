// What is held against a driver, and what is not.

#include <gmock/gmock.h>

#include "base/core/error.hpp"
#include "base/core/strings.hpp"
#include "tests/reference/support/devices.hpp"
#include "tests/reference/support/sample.hpp"

namespace vkvet::reference {
namespace {

using testing::Contains;
using testing::HasSubstr;

const Target kDevice = with_subgroups_of(32);

// Judges the reference's own output with its first real changed.
Judgement with_first_real(const Sample& sample, const std::function<float(float)>& change) {
  std::vector<Bytes> after = sample.after(sample.execute(kDevice));
  set_element(after[Sample::kOutReals], 0, change(element<float>(after[Sample::kOutReals], 0)));
  return sample.judge(kDevice.capabilities, after);
}

std::string_view finding_for(const std::string& statements, float written) {
  Sample sample("void main() { const float a = reals[0], b = reals[1], c = reals[2]; " + statements + " }",
                {.lanes = 1});
  set_element(sample.buffers[1], 0, 1e8F);
  set_element(sample.buffers[1], 1, -1e8F);
  set_element(sample.buffers[1], 2, 1.1F);
  return to_string(with_first_real(sample, [&](float) { return written; }).finding);
}

std::function<float(float)> plus_ulps(int count) {
  return [count](float value) { return std::bit_cast<float>(std::bit_cast<std::int32_t>(value) + count); };
}

TEST(Judgement, AllowsEitherNeighbourOfAProductAndNothingBesideACopy) {
  const Sample product("void main() { out_reals[lane] = reals[lane] * reals[lane + 64]; }");
  EXPECT_EQ(to_string(with_first_real(product, plus_ulps(1)).finding), "agrees");
  const Judgement wrong = with_first_real(product, plus_ulps(3));
  EXPECT_EQ(to_string(wrong.finding), "driver_fault");
  EXPECT_THAT(wrong.detail, HasSubstr("byte 0 of buffer 3 has"));
  EXPECT_THAT(wrong.detail, HasSubstr("1 of 64 values are wrong"));
  const Sample copy("void main() { out_reals[lane] = reals[lane]; }");
  EXPECT_EQ(to_string(with_first_real(copy, plus_ulps(1)).finding), "driver_fault");
  EXPECT_EQ(to_string(with_first_real(product, [](float) { return std::nanf(""); }).finding), "driver_fault");
}

TEST(Judgement, NeverBlamesRegroupingOrFlushing) {
  EXPECT_EQ(finding_for("out_reals[0] = a + b + c;", 1.1F), "agrees");
  EXPECT_EQ(finding_for("out_reals[0] = a + b + c;", 0), "undecided");
  EXPECT_EQ(finding_for("precise float sum = a + b + c; out_reals[0] = sum;", 0), "driver_fault");
  EXPECT_EQ(finding_for("out_reals[0] = c * 1e-20 * 1e-20;", 0), "agrees");
  EXPECT_EQ(finding_for("out_reals[0] = a * 0;", -0.0F), "agrees");
  EXPECT_EQ(finding_for("out_reals[0] = sin(a);", 5), "undecided");
  EXPECT_EQ(finding_for("out_reals[0] = sin(c);", 5), "driver_fault");
}

TEST(Judgement, FollowsTheShadersFloatControls) {
  const std::string body = "void main() { out_reals[0] = float(float16_t(reals[0])); }";
  const auto other_neighbour = [](const Sample& sample) {
    const auto exact = element<float>(sample.buffers[1], 0);
    return to_string(with_first_real(sample, [&](float rounded) {
                       return plus_ulps(std::abs(exact) > std::abs(rounded) ? 1 << 13 : -(1 << 13))(rounded);
                     }).finding);
  };
  EXPECT_EQ(other_neighbour(Sample(body, {.lanes = 1})), "agrees");
  const std::string rounds_to_even = "spirv_execution_mode(capabilities = [4467], 4462, 16);\n";
  const Sample to_even(rounds_to_even + body, {.lanes = 1});
  EXPECT_EQ(other_neighbour(to_even), "driver_fault");
  const auto unrounded = [&](float) { return element<float>(to_even.buffers[1], 0); };
  EXPECT_EQ(to_string(with_first_real(to_even, unrounded).finding), "agrees");
}

TEST(Judgement, KeepsABoundThroughPackingAndSharedMemory) {
  const Sample sample(R"(
shared uint packed[64];
void main() {
  packed[lane] = packHalf2x16(vec2(1, reals[lane] / 3));
  barrier();
  out_reals[lane] = unpackHalf2x16(packed[63 - lane]).y;
})");
  EXPECT_EQ(to_string(with_first_real(sample, plus_ulps(1 << 13)).finding), "agrees");
  EXPECT_EQ(to_string(with_first_real(sample, plus_ulps(8 << 13)).finding), "driver_fault");
}

TEST(Judgement, ABoundThatAdmitsGarbageDecidesNothing) {
  const Sample sample(R"(
void main() {
  float16_t total = 0.hf;
  for (uint i = 0; i < 4096; ++i) total += float16_t(reals[i]);
  out_reals[lane] = total;
})");
  EXPECT_EQ(to_string(with_first_real(sample, [](float value) { return value * 1.01F; }).finding), "agrees");
  const Judgement zeroed = with_first_real(sample, [](float) { return 0; });
  EXPECT_EQ(to_string(zeroed.finding), "undecided");
  EXPECT_THAT(zeroed.detail, HasSubstr("too wide"));
}

// Each of 256 lanes adds 2,048 numbers in f16, so its bound is several times its value.
class LongSums : public testing::Test {
 protected:
  static constexpr std::size_t kTile = 32;

  static std::string shader(std::string_view start) {
    return concat("void main() { float16_t total = ", start, R"(;
  for (uint i = 0; i < 2048; ++i) total += float16_t(reals[(i * (2 * lane + 1) + lane) % 4096]);
  out_reals[lane] = total; })");
  }

  static std::string_view finding_with(const Sample& sample, std::size_t values, float written) {
    std::vector<Bytes> after = sample.after(sample.execute(kDevice));
    for (std::size_t index = 0; index < values; ++index) {
      set_element(after[Sample::kOutReals], index, written);
    }
    return to_string(sample.judge(kDevice.capabilities, after).finding);
  }

  static void fill_output(Sample& sample, float value) {
    for (std::size_t index = 0; index < Sample::kElements; ++index) {
      set_element(sample.buffers[Sample::kOutReals], index, value);
    }
  }

  Sample sums{shader("0.hf"), {.lanes = 256}};
};

TEST_F(LongSums, ATileThatIsZeroOrUntouchedAmongRightValuesWasLost) {
  fill_output(sums, 1.5F);
  EXPECT_EQ(finding_with(sums, kTile, 0), "driver_fault");
  EXPECT_EQ(finding_with(sums, kTile, 1.5F), "driver_fault");
  EXPECT_EQ(finding_with(sums, 1, std::nanf("")), "driver_fault");
  EXPECT_EQ(finding_with(sums, kTile, 2.5F), "undecided");
}

TEST_F(LongSums, ZerosProveNothingIfNoValueIsRight) { EXPECT_EQ(finding_with(sums, 256, 0), "undecided"); }

TEST_F(LongSums, ASumInPlaceMayStallAtItsStart) {
  Sample in_place(shader("float16_t(out_reals[lane])"), {.lanes = 256});
  fill_output(in_place, 1.5F);
  EXPECT_EQ(finding_with(in_place, kTile, 1.5F), "undecided");
}

TEST_F(LongSums, ARepeatedDispatchMayFindItsOwnGarbageInTheBuffer) {
  std::vector<Bytes> after = sums.after(sums.execute(kDevice));
  for (std::size_t index = 0; index < kTile; ++index) {
    set_element(after[Sample::kOutReals], index, 2.5F);
  }
  std::ranges::copy(after[Sample::kOutReals], sums.buffers[Sample::kOutReals].begin());
  EXPECT_EQ(to_string(sums.judge(kDevice.capabilities, after).finding), "undecided");
}

TEST(Judgement, AnOpenBranchOrTheOrderOfAtomicsIsUndecided) {
  EXPECT_EQ(finding_for("if (c / 3 * 3 < c) out_reals[0] = 1; else out_reals[0] = 2;", 7), "undecided");
  // Such a choice of a local value spoils no other.
  const std::string choice = "float chosen = 2; if (c / 3 * 3 < c) chosen = 1; ";
  EXPECT_EQ(finding_for(choice + "out_reals[0] = chosen;", 7), "undecided");
  EXPECT_EQ(finding_for(choice + "out_reals[0] = c; out_reals[1] = chosen;", 7), "driver_fault");
  const Sample slots("void main() { out_reals[atomicAdd(out_words[0], 1)] = at + 1; }", {.lanes = 4, .workgroups = 2});
  EXPECT_TRUE(slots.execute(kDevice).workgroups_interact);
  const Judgement judgement = with_first_real(slots, [](float) { return 8; });
  EXPECT_EQ(to_string(judgement.finding), "undecided");
  EXPECT_THAT(judgement.detail, HasSubstr("another way at OpStore"));
}

TEST(Judgement, TriesEachSubgroupSizeThatTheDriverMayChoose) {
  Sample sample("void main() { out_words[lane] = subgroupAdd(1); }");
  const std::vector<Bytes> as_wave32 = sample.after(sample.execute(with_subgroups_of(32)));
  const Capabilities wave64 = recorded_device("rx7900");
  EXPECT_EQ(to_string(sample.judge(wave64, as_wave32).finding), "driver_fault");
  sample.dispatch.allows_varying_subgroup_size = true;
  EXPECT_EQ(to_string(sample.judge(wave64, as_wave32).finding), "agrees");
  sample.dispatch.required_subgroup_size = 64;
  EXPECT_EQ(to_string(sample.judge(wave64, as_wave32).finding), "driver_fault");
}

TEST(Judgement, NoticesAWriteThatNoInvocationMade) {
  const Sample sample("void main() { out_reals[lane + 1] = 1; }");
  EXPECT_THAT(with_first_real(sample, [](float) { return 1; }).detail, HasSubstr("no invocation writes it"));
}

TEST(Execution, RunsChosenWorkgroupsOfAHugeGridAlone) {
  Sample sample("void main() { out_words[gl_WorkGroupID.x % 4096] = gl_WorkGroupID.y + gl_NumWorkGroups.z; }",
                {.lanes = 1});
  sample.dispatch.grid = {60'000, 50'000, 7};
  const std::vector<WorkgroupId> chosen = choose_workgroups(sample.dispatch.grid, 20, 1);
  EXPECT_EQ(std::set(chosen.begin(), chosen.end()).size(), 20);
  EXPECT_THAT(chosen, Contains(WorkgroupId{0, 0, 0}));
  EXPECT_THAT(chosen, Contains(WorkgroupId{59'999, 0, 6}));
  const std::vector<WorkgroupId> one{{4097, 40'000, 3}};
  const Execution execution = execute(Shader(sample.spirv()), sample.dispatch, kDevice, one);
  const WrittenBytes& written = execution.workgroups.at(0).writes.at(0);
  EXPECT_EQ(written.offset, 4);
  EXPECT_EQ(element<std::uint32_t>(written.bytes, 0), 40'007);
}

std::string why_undecided(const std::string& glsl) {
  const Sample sample(glsl);
  return execute(Shader(sample.spirv()), sample.dispatch, kDevice, sample.all_workgroups(), {.seconds = 0.2})
      .undecided.value_or("");
}

TEST(Execution, IsUndecidedPastItsLimits) {
  EXPECT_THAT(why_undecided("void main() { while (words[0] != 0) out_words[lane] += 1; }"), HasSubstr("never ends"));
  EXPECT_THAT(why_undecided("void main() { uint big[1 << 28]; big[lane] = 1; out_words[lane] = big[1]; }"),
              HasSubstr("variables have more than"));
  EXPECT_THAT(why_undecided("layout(buffer_reference) buffer Word { uint value; };\n"
                            "void main() { Word word = Word(uint64_t(words[0])); word.value = 1; }"),
              HasSubstr("outside the buffers that were recorded"));
  EXPECT_THAT(why_undecided("layout(binding = 5, r32f) uniform image2D picture;\n"
                            "void main() { out_reals[0] = imageLoad(picture, ivec2(0)).x; }"),
              HasSubstr("OpTypeImage"));
}

TEST(Execution, RefusesInvalidInput) {
  Sample sample("void main() { out_words[lane] = words[lane]; }");
  std::vector<std::uint32_t> cut = sample.spirv();
  cut.pop_back();
  EXPECT_THAT([&] { return Shader(cut); }, testing::ThrowsMessage<InputError>(HasSubstr("OpFunctionEnd")));
  sample.dispatch.bindings[0].offset = 4;
  EXPECT_THAT([&] { sample.execute(kDevice); }, testing::ThrowsMessage<InputError>(HasSubstr("outside its buffer")));
}

}  // namespace
}  // namespace vkvet::reference
