#include "compute/kernels/catalog.hpp"

#include <gmock/gmock.h>

#include <set>

#include "base/core/error.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/vulkan/gpu.hpp"
#include "compute/vulkan/memory_choice.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(CaseIds, HaveOneSpelling) {
  EXPECT_EQ(describe_case("matmul/k=256/n=02/m=16/b=f32/a=f16/batch=1").id, "matmul/a=f16/b=f32/m=16/n=2/k=256");
  EXPECT_EQ(describe_case("im2col/dst=f16/in=8x8x2x1/k=3x3/s=2x2/p=1x0/d=1").id,
            "im2col/dst=f16/in=8x8x2x1/k=3x3/s=2/p=1x0/d=1");
}

TEST(CaseIds, AreReadInAnyLetterCase) {
  EXPECT_EQ(describe_case("MatMul/A=Q4_K/b=F32/M=16/n=2/K=256").id, "matmul/a=q4_K/b=f32/m=16/n=2/k=256");
  EXPECT_EQ(describe_case("matmul/a=q6_k/b=f32/m=16/n=2/k=256").family, "matmul/a=q6_K/b=f32");
  EXPECT_EQ(describe_case("add/type=F16/a=8X2/b=8").id, "add/type=f16/a=8x2/b=8");
  EXPECT_EQ(describe_case("memory/at=MAXBUFFERSIZE").id, "memory/at=maxBufferSize");
}

TEST(CaseIds, BadOnesAreRefusedWithTheCause) {
  for (const auto& [id, cause] : std::map<std::string, std::string>{
           {"", "no such kernel"},
           {"gemm/m=1", "matmul"},
           {"matmul/a=f16/b=f32/m=16/n=2", "k= is missing"},
           {"matmul/a=f16/b=f32/m=16/n=2/k=8/q=1", "no parameter 'q'"},
           {"matmul/a=f16/b=f32/m=16/m=2/k=8", "m is given twice"},
           {"matmul/a=f8/b=f32/m=16/n=2/k=8", "a must be one of f16, f32"},
           {"matmul/a=f16/b=f32/m=0/n=2/k=8", "'0' in m"},
           {"matmul/a=f16/b=f32/m=-1/n=2/k=8", "'-1' in m"},
           {"matmul/a=f16/b=f32/m=99999999999999999999999/n=2/k=8", "in m is not a whole number"},
           {"matmul/a=q4_K/b=f32/m=16/n=2/k=288", "k must be a multiple of 256"},
           {"matmul/a=q4_0/b=f16/m=16/n=2/k=32", "b must be f32"},
           {"matmul_id/a=f16/b=f32/m=16/n=2/k=8/experts=4/used=5", "'5' in used"},
           {"add/type=f32/a=2000000000x2000000000x2000000000/b=1", "too large"},
           {"add/type=f32/a=10/b=3", "3 does not divide 10"},
           {"add/type=f32/a=/b=3", "a must have 1 to 4 axes"},
           {"add/type", "not KEY=VALUE"},
           {"im2col/dst=f16/in=4x4x1x1/k=7x7/s=1/p=1/d=1", "the window spans 7"},
           {"im2col/dst=f16/in=4x4x1x1/k=3x3/s=1x1x1/p=1/d=1", "s must be one number, or 2"}}) {
    EXPECT_THAT([&] { describe_case(id); }, ThrowsMessage<InputError>(HasSubstr(cause))) << id;
  }
}

TEST(Suites, EachHoldsTheOneBeforeAndTheSeedDrawsTheFullOne) {
  EXPECT_THAT(suite_cases(Suite::kStandard, 1), testing::IsSupersetOf(suite_cases(Suite::kQuick, 1)));
  EXPECT_THAT(suite_cases(Suite::kFull, 1), testing::IsSupersetOf(suite_cases(Suite::kStandard, 1)));
  EXPECT_EQ(suite_cases(Suite::kFull, 1), suite_cases(Suite::kFull, 1));
  EXPECT_NE(suite_cases(Suite::kFull, 1), suite_cases(Suite::kFull, 2));
}

TEST(Suites, SmallerCasesAreValidAndSmaller) {
  EXPECT_THAT(smaller_cases("add/type=f32/a=12x5/b=4x1"),
              testing::UnorderedElementsAre("add/type=f32/a=12x2/b=4x1", "add/type=f32/a=12x5/b=2x1",
                                            "add/type=f32/a=12x4/b=4x1", "add/type=f32/a=12x5/b=3x1"));
}

std::map<std::string, std::string> outcomes(const char* id, const Capabilities& capabilities) {
  std::map<std::string, std::string> all;
  for (const Result& result : planned_results(id, capabilities)) {
    all[result.variant] = to_string(result.outcome);
  }
  return all;
}

TEST(Planning, OnlyChunksServeWhereNoBufferMayBeLargeEnough) {
  const Capabilities limited{.limits = {{"maxBufferSize", 0xfffffffc}, {"maxStorageBufferRange", 0xffffffff}}};
  EXPECT_EQ(outcomes("im2col/dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1", limited),
            (std::map<std::string, std::string>{
                {"portable", "unsupported"}, {"address", "unsupported"}, {"chunked", "skipped"}}));
}

TEST(Planning, AnAbsurdLimitInAReportIsRefusedAtOnce) {
  for (const char* id : {"add/type=f32/a=2000000000/b=1", "matmul/a=f32/b=f32/m=2000/n=2000/k=4000"}) {
    for (const Result& result : planned_results(id, {.limits = {{"maxStorageBufferRange", 0}}})) {
      EXPECT_EQ(to_string(result.outcome), "unsupported") << result.id();
    }
  }
}

TEST(Planning, ExpertsAreSlicedUnlessThatTakesTooManyDispatches) {
  const Capabilities limited{.limits = {{"maxStorageBufferRange", 1 << 27}}};
  EXPECT_EQ(outcomes("matmul_id/a=q8_0/b=f32/m=8192/n=2/k=5120/experts=128/used=128", limited).at("portable"),
            "skipped");
  EXPECT_EQ(outcomes("matmul_id/a=f16/b=f32/m=65536/n=131072/k=1024/experts=64/used=8", limited).at("portable"),
            "unsupported");
}

TEST(Planning, EachPartOfAFeatureIsDeclaredAndHasASmallKernel) {
  const Capabilities offered{
      .extensions = {"VK_KHR_cooperative_matrix"},
      .features = {{"cooperativeMatrix", true}, {"subgroupSizeControl", true}, {"computeFullSubgroups", true}},
      .limits = {{"subgroupSize", 64},
                 {"minSubgroupSize", 32},
                 {"maxSubgroupSize", 64},
                 {"requiredSubgroupSizeStages", 32}},
      .coopmat_shapes = {{16, 16, 16, "f16", "f16", "f32", "f32"},
                         {16, 8, 16, "f16", "f16", "f32", "f32"},
                         {16, 16, 16, "f16", "f16", "f16", "f16"},
                         {16, 16, 32, "s8", "s8", "s32", "s32"}}};
  std::map<std::string, std::set<std::string>> parts;
  for (const Result& result : planned_results("matmul/a=q4_0/b=f32/m=64/n=64/k=64", offered)) {
    const auto is_part = [](const std::string& name) { return parse_feature_part(name).has_value(); };
    std::set<std::string>& own = parts[result.variant];
    std::ranges::copy_if(result.features, std::inserter(own, own.end()), is_part);
  }
  using testing::ElementsAre;
  EXPECT_THAT(parts["portable"], ElementsAre());
  EXPECT_THAT(parts["coopmat_16x8x16"], ElementsAre("coopmat_16x8x16", "subgroup_size_64"));
  EXPECT_THAT(parts["coopmat_f16acc_sg32"], ElementsAre("coopmat_16x16x16", "coopmat_f16acc", "subgroup_size_32"));
  EXPECT_THAT(parts["coopmat_int8"], ElementsAre("coopmat_16x16x32", "subgroup_size_64"));

  std::set<std::string> decided;
  for (const char* id : {"matrices", "subgroup_size"}) {
    for (const Result& result : planned_results(id, offered)) {
      decided.insert(result.decides);
    }
  }
  EXPECT_THAT(decided, testing::IsSupersetOf({"coopmat_16x16x16", "coopmat_16x8x16", "coopmat_16x16x32",
                                              "coopmat_f16acc", "subgroup_size_32", "subgroup_size_control"}));
}

TEST(Planning, ConstantsAreSetByNameAndOthersKeepTheirDefaults) {
  Program program{.shader = "matmul/portable/tiles.f16.f32"};
  program.specialise({{"QUADS_M", 2}, {"TILE_N", 32}});
  EXPECT_THAT(program.constants, testing::ElementsAre(64, 32, 16, 2));
  EXPECT_THAT([&] { program.specialise({{"TILE", 1}}); },
              ThrowsMessage<std::logic_error>(HasSubstr("no constant TILE")));
}

constexpr std::uint32_t kLocal = 1;
constexpr std::uint32_t kMappable = 2 | 4;
constexpr std::uint32_t kCached = 8;

TEST(MemoryChoice, PrefersDeviceLocalAndCachedAndFallsBack) {
  const std::vector<MemoryType> discrete{{kMappable, 100}, {kLocal, 100}, {kMappable | kCached, 100}};
  EXPECT_EQ(choose_memory_type(discrete, ~0U, MemoryUse::kTensor, 10), 1);
  EXPECT_EQ(choose_memory_type(discrete, ~0U, MemoryUse::kStaging, 10), 2);
  const std::vector<MemoryType> unified{{kLocal, 5}, {kMappable, 100}};
  EXPECT_EQ(choose_memory_type(unified, ~0U, MemoryUse::kTensor, 10), 1);
  EXPECT_EQ(choose_memory_type(unified, ~0U, MemoryUse::kStaging, 10), 1);
}

TEST(MemoryChoice, ARefusalListsWhatWasWantedAndWhatExists) {
  const std::vector<MemoryType> types{{kLocal, 1024}};
  EXPECT_THAT([&] { choose_memory_type(types, ~0U, MemoryUse::kStaging, 10); },
              ThrowsMessage<JobEnded>(testing::AllOf(HasSubstr("no suitable memory type"),
                                                     HasSubstr("or (host-visible, host-coherent)"),
                                                     HasSubstr("type 0 (device-local; heap of 1 KiB)"))));
}

}  // namespace
}  // namespace vkvet
