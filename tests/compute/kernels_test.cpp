// Every kernel, found by itself, on lavapipe under the validation layer.

#include <gmock/gmock.h>

#include <cstring>
#include <set>
#include <utility>

#include "base/text/text.hpp"
#include "compute/worker/executor.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/validation.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

class OnLavapipe : public testing::Test {
 protected:
  OnLavapipe() {
    auto variables = validation_environment(sandbox_.path("validation.log"));
    variables["VK_DRIVER_FILES"] = lavapipe_manifest();
    for (const auto& [name, value] : variables) {
      setenv(name.c_str(), value.c_str(), 1);
    }
    gpu_.emplace(0);
    capabilities_ = gpu_->found().capabilities;
  }

  void TearDown() override { EXPECT_EQ(take_validation_messages(), ""); }

  std::string take_validation_messages() {
    const std::string all = read_file(sandbox_.path("validation.log"), 1 << 24);
    return all.substr(std::exchange(messages_read_, all.size()));
  }

  Executor executor(Executor::Tamper tamper = {}) const {
    return {*gpu_, capabilities_, [](const Event&) {}, std::move(tamper)};
  }

  // With `dice`, each variant runs one of its tunings at random.
  void expect_every_variant_passes(Executor& runner, const std::string& id, Dice* dice = nullptr) const {
    const Case parsed(id);
    int passed = 0;
    for (const Variant& variant : parsed.variants(capabilities_, false)) {
      if (variant.unsupported.empty()) {
        const Tuning& tuning = variant.tunings[dice != nullptr ? dice->between(0, variant.tunings.size() - 1) : 0];
        const Result result = runner.run(
            {.case_id = parsed.id(), .variant = variant.name, .seed = 7, .timing_s = 1e-6, .tuning = tuning});
        EXPECT_EQ(to_string(result.outcome), "pass") << result.id() << testing::PrintToString(tuning) << result.detail;
        ++passed;
      }
    }
    EXPECT_GT(passed, 0) << id;
  }

  // Runs the variant's first tuning that has all of these sizes.
  void expect_passes_with(Executor& runner, const std::string& id, const std::string& name, const Tuning& sizes) const {
    const auto tunings = Case(id).variant(name, capabilities_, false).tunings;
    const auto wanted =
        std::ranges::find_if(tunings, [&](const Tuning& each) { return std::ranges::includes(each, sizes); });
    ASSERT_NE(wanted, tunings.end()) << id << '@' << name;
    const Result result = runner.run({.case_id = id, .variant = name, .timing_s = 0, .tuning = *wanted});
    EXPECT_EQ(to_string(result.outcome), "pass") << result.id() << testing::PrintToString(*wanted) << result.detail;
    EXPECT_EQ(result.tuning, *wanted);
  }

  Sandbox sandbox_;
  std::optional<Gpu> gpu_;
  Capabilities capabilities_;
  std::size_t messages_read_ = 0;
};

// The device claims a second subgroup size, and so gets the tunings for a small register file.
TEST_F(OnLavapipe, AttentionPassesWithItsScoresInSharedMemory) {
  capabilities_.limits["maxSubgroupSize"] = 2 * *capabilities_.limit("subgroupSize");
  Executor runner = executor();
  for (const char* shape : {"d=72/heads=4/kv_heads=2/n=45/kv=331/mask=ragged/sinks=1",
                            "d=200/dv=136/heads=2/kv_heads=1/n=3/kv=200/mask=causal"}) {
    expect_passes_with(runner, Case(concat("attention/", shape)).id(), "coopmat", {{"shared_scores", 1}});
  }
}

class EveryKernel : public OnLavapipe, public testing::WithParamInterface<std::string> {
 protected:
  static const Kernel& kernel() { return *std::ranges::find(all_kernels(), GetParam(), &Kernel::name); }
  static std::string id_of(const std::string& parameters) {
    return Case(parameters.empty() ? GetParam() : GetParam() + "/" + parameters).id();
  }

  // Runs the portable variant of the first quick case, and overwrites one element of its output before the check.
  Result with_damage(std::uint64_t index, std::uint32_t word) const {
    const auto damage = [&](const Slice& slice, const BufferView& view) {
      const bool at_end = index == Case(id_of(kernel().quick[0])).problem().output.elements;
      if (index >= slice.first && index < slice.first + slice.count + (at_end ? 1 : 0)) {
        gpu_->write({view.buffer, view.offset + (index - slice.first) * slice.element_bytes, slice.element_bytes},
                    [&](std::span<std::byte> bytes) {
                      for (std::size_t i = 0; i < bytes.size(); ++i) {
                        bytes[i] = static_cast<std::byte>(word >> (i % 4 * 8));
                      }
                    });
      }
    };
    return executor(damage).run({id_of(kernel().quick[0]), "portable"});
  }
};

TEST_P(EveryKernel, PassesItsQuickCasesAndRandomShapes) {
  Executor runner = executor();
  for (const std::string& parameters : kernel().quick) {
    expect_every_variant_passes(runner, id_of(parameters));
  }
  const char* wanted = std::getenv("VKVET_TEST_SHAPES");
  Dice dice(1);
  for (int i = 0; kernel().draw && i < (wanted != nullptr ? std::stoi(wanted) : 4); ++i) {
    expect_every_variant_passes(runner, id_of(kernel().draw(dice)), &dice);
  }
}

TEST_P(EveryKernel, LocatesACorruptedAnUnwrittenAndAStrayElement) {
  constexpr std::uint32_t kHuge = 0x71497149;  // About 1e30 as f32, and 1e4 as f16.
  const std::uint64_t elements = Case(id_of(kernel().quick[0])).problem().output.elements;
  for (const auto& [index, word, kind] : {std::tuple{std::uint64_t{0}, kHuge, "wrong"},
                                          {elements / 2, kPoison, "unwritten"},
                                          {elements - 1, kHuge, "wrong"},
                                          {elements, kHuge, "guard"}}) {
    const Result result = with_damage(index, word);
    ASSERT_EQ(to_string(result.outcome), "wrong") << kind << " at " << index;
    EXPECT_EQ(result.mismatch->kind, kind);
    EXPECT_EQ(result.mismatch->index, index);
    EXPECT_FALSE(result.median_us());
  }
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_kernels(), std::back_inserter(names), &Kernel::name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, EveryKernel, testing::ValuesIn(kernel_names()), [](const auto& each) { return each.param; });

TEST_F(OnLavapipe, TheValidationLayerIsWatching) {
  const auto buffer = gpu_->allocate(64, false);
  gpu_->submit([&](const Commands& commands) {
    commands.fill({buffer.get(), 0, 64}, 1);
    commands.fill({buffer.get(), 0, 64}, 2);
  });
  EXPECT_THAT(take_validation_messages(), HasSubstr("WRITE_AFTER_WRITE"));
}

TEST_F(OnLavapipe, TensorsLargerThanABindingAreSplit) {
  capabilities_.limits["maxStorageBufferRange"] = 20'000;
  Executor runner = executor();
  for (const char* id :
       {"im2col/dst=f16/in=21x19x40x2/k=3x3/s=1/p=1/d=1", "im2col/dst=f32/in=50x40x5x1/k=2x2/s=2/p=0/d=1",
        "matmul/a=f16/b=f32/m=70/n=37/k=301/batch=2", "matmul/a=f16/b=f16/m=20/n=9/k=64/batch=30",
        "add/type=f32/a=101x99x3/b=101x1x3", "mul/type=f16/a=101x99x3/b=101x99x3"}) {
    expect_every_variant_passes(runner, id);
  }
  const Result whole = runner.run({"im2col/dst=f16/in=21x19x40x2/k=3x3/s=1/p=1/d=1", "portable"});
  EXPECT_EQ(to_string(whole.outcome), "unsupported");
  EXPECT_THAT(whole.detail, HasSubstr("maxStorageBufferRange is 20000"));
}

TEST_F(OnLavapipe, QuantisedAndExpertIndexedProductsPassInEveryLayoutAcrossSlices) {
  capabilities_.limits["maxStorageBufferRange"] = 40'000;
  Executor runner = executor();
  for (const char* id : {"matmul/a=q4_K/b=f32/m=75/n=2/k=1024", "matmul/a=bf16/b=f32/m=9/n=2/k=64",
                         "matmul_id/a=q8_0/b=f32/m=131/n=5/k=96/experts=5/used=2/broadcast=1"}) {
    expect_every_variant_passes(runner, id);
  }
}

// A shader's decoder is the same in every variant, so each format runs one that takes whole groups and one that does
// not.
TEST_F(OnLavapipe, EveryBlockFormatDecodesAsOnTheHost) {
  Executor runner = executor();
  for (const char* type : {"q5_K", "q6_K", "mxfp4"}) {
    const std::string id = formatted("matmul/a={}/b=f32/m=5/n=1/k=768", type);
    expect_passes_with(runner, id, "matvec_int_dot", {{"tile_m", 4}, {"rounds_b", 1}});
    expect_passes_with(runner, id, "matvec", {{"tile_m", 4}, {"parts", 2}});
  }
}

TEST_F(OnLavapipe, WeightsDecodeStraightIntoMatrices) {
  Executor runner = executor();
  expect_passes_with(runner, "matmul/a=q6_K/b=f32/m=35/n=9/k=768", "coopmat_registers", {{"tile_m", 32}});
  expect_passes_with(runner, "matmul_id/a=mxfp4/b=f32/m=19/n=9/k=160/experts=3/used=2", "coopmat_registers_f16acc",
                     {{"tile_m", 32}});
}

TEST_F(OnLavapipe, AttentionTakesLargeHeadsShorterValuesAndSinks) {
  Executor runner = executor();
  expect_passes_with(runner, "attention/d=576/dv=520/heads=4/kv_heads=1/n=2/kv=300/mask=none/sinks=1", "portable",
                     {{"rows", 4}});
  expect_passes_with(runner, "attention/d=320/dv=264/heads=4/kv_heads=1/n=9/kv=72/mask=ragged/sinks=1", "coopmat",
                     {{"columns", 128}});
  expect_passes_with(runner, "attention/d=136/heads=2/kv_heads=1/n=9/kv=70/mask=causal", "coopmat", {{"shared_q", 64}});
}

TEST_F(OnLavapipe, BlocksDecodeInsideTheCooperativeLoop) {
  const Case parsed("matmul/a=q4_K/b=f32/m=35/n=9/k=512");
  const auto tunings = parsed.variant("coopmat", capabilities_, false).tunings;
  const auto whole_groups =
      std::ranges::find_if(tunings, [](const Tuning& tile) { return tile.at("tile_k") % 32 == 0; });
  ASSERT_NE(whole_groups, tunings.end());
  const Result result = executor().run({.case_id = parsed.id(), .variant = "coopmat", .tuning = *whole_groups});
  EXPECT_EQ(to_string(result.outcome), "pass") << result.detail;
}

TEST_F(OnLavapipe, BIsStreamedAndOperandsAreNarrowedInsideTheCooperativeLoop) {
  Executor runner = executor();
  expect_passes_with(runner, "matmul/a=f32/b=f32/m=70/n=45/k=264/batch=3", "coopmat", {{"ahead", 1}, {"narrow_a", 1}});
  expect_passes_with(runner, "matmul/a=f16/b=f16/m=36/n=261/k=523", "coopmat", {{"ahead", 1}});
  expect_passes_with(runner, "matmul/a=f32/b=f32/m=68/n=45/k=72/batch=2", "coopmat",
                     {{"narrow_a", 1}, {"narrow_b", 1}});
}

TEST_F(OnLavapipe, SubgroupsThatShareABlockAddUpTheirSlices) {
  Executor runner = executor();
  // Rows of c that are whole quads and that are not, f16 sums, blocks, experts and windows.
  for (const auto& [id, name] :
       std::map<std::string, std::string>{{"matmul/a=f16/b=f32/m=36/n=5/k=264", "coopmat"},
                                          {"matmul/a=f16/b=f16/m=35/n=37/k=523/batch=2", "coopmat_f16acc"},
                                          {"matmul/a=q4_K/b=f32/m=35/n=9/k=512", "coopmat"},
                                          {"matmul_id/a=q8_0/b=f32/m=19/n=9/k=160/experts=3/used=2", "coopmat"},
                                          {"conv2d/w=f16/filters=17/in=9x7x5x2/k=3x3/s=1/p=1/d=1", "coopmat_direct"}}) {
    const Case parsed(id);
    std::set<std::uint32_t> tried;
    for (const Tuning& tuning : parsed.variant(name, capabilities_, false).tunings) {
      if (tuning.contains("slices") && tried.insert(tuning.at("slices")).second) {
        const Result result = runner.run({.case_id = parsed.id(), .variant = name, .timing_s = 0, .tuning = tuning});
        EXPECT_EQ(to_string(result.outcome), "pass") << id << testing::PrintToString(tuning) << result.detail;
      }
    }
    EXPECT_FALSE(tried.empty()) << id;
  }
}

TEST_F(OnLavapipe, AMatVecLoadsPiecesOfEveryWidthThatDividesARow) {
  Executor runner = executor();
  for (const auto& [id, widths] :
       std::map<std::string, std::set<std::uint32_t>>{{"matmul/a=f16/b=f32/m=13/n=3/k=264", {4, 8}},
                                                      {"matmul/a=f32/b=f16/m=13/n=9/k=264", {4, 8}},
                                                      {"matmul/a=bf16/b=f32/m=13/n=1/k=260", {4}},
                                                      {"matmul/a=f16/b=f16/m=13/n=2/k=262", {1}}}) {
    std::set<std::uint32_t> tried;
    for (const Tuning& tuning : Case(id).variant("matvec", capabilities_, false).tunings) {
      if (tried.insert(tuning.at("tile_k")).second) {
        const Result result = runner.run({.case_id = id, .variant = "matvec", .timing_s = 0, .tuning = tuning});
        EXPECT_EQ(to_string(result.outcome), "pass") << id << testing::PrintToString(tuning) << result.detail;
      }
    }
    EXPECT_EQ(tried, widths) << id;
  }
}

TEST_F(OnLavapipe, ATileWhoseSubgroupsEndDifferentlyIsWhole) {
  const Result result = executor().run(
      {.case_id = "matmul/a=f16/b=f16/m=300/n=299/k=40", .variant = "coopmat", .seed = 1, .timing_s = 0});
  EXPECT_EQ(to_string(result.outcome), "pass") << result.detail;
}

TEST_F(OnLavapipe, MoreWorkgroupsThanOneDispatchMayHaveAreSplit) {
  ASSERT_EQ(capabilities_.limit("maxComputeWorkGroupCount[0]"), 65535);
  const Result result = executor().run(
      {.case_id = "matmul/a=f16/b=f16/m=1/n=1/k=1/batch=140000", .variant = "matvec", .seed = 1, .timing_s = 0});
  EXPECT_EQ(to_string(result.outcome), "pass") << result.detail;
}

TEST_F(OnLavapipe, ACaseBeyondTheBudgetOrTheMemoryIsSkippedWithTheReason) {
  const Result slow = executor().run(
      {.case_id = "matmul/a=f32/b=f32/m=2048/n=2048/k=1024", .variant = "portable", .seed = 1, .budget_s = 0.05});
  EXPECT_EQ(to_string(slow.outcome), "skipped");
  EXPECT_THAT(slow.detail, HasSubstr("too slow"));
  const Result large = executor().run({.case_id = "im2col/dst=f32/in=4096x4096x1x1/k=64x64/s=1/p=0/d=1",
                                       .variant = "chunked",
                                       .seed = 1,
                                       .budget_s = 1});
  EXPECT_EQ(to_string(large.outcome), "skipped");
  EXPECT_THAT(large.detail, HasSubstr("half of the free device memory"));
}

TEST_F(OnLavapipe, ASearchEndsOnOneOfTheVariantsTuningsAndAForeignOneIsIgnored) {
  const Case parsed("add/type=f32/a=100000/b=1");
  const auto tunings = parsed.variant("vector", capabilities_, false).tunings;
  const Result searched = executor().run({.case_id = parsed.id(), .variant = "vector", .tuning_s = 60});
  EXPECT_EQ(to_string(searched.outcome), "pass");
  EXPECT_THAT(tunings, testing::Contains(searched.tuning));
  EXPECT_EQ(executor().run({.case_id = parsed.id(), .variant = "vector", .tuning = {{"lanes", 0}}}).tuning, tunings[0]);
}

TEST_F(OnLavapipe, TheSmallKernelsMeasureEveryLimitOfPolicy) {
  using testing::Contains;
  using testing::Pair;
  Executor runner = executor();
  const auto findings = [&](const char* id, const char* variant) {
    return runner.run({.case_id = id, .variant = variant, .seed = 1, .timing_s = 0}).findings;
  };
  EXPECT_THAT(findings("memory/bytes=1073807360", "portable"), Contains(Pair("buffer_bytes", 1073807360)));
  EXPECT_THAT(findings("memory/at=maxStorageBufferRange", "whole"),
              Contains(Pair("binding_bytes", *capabilities_.limit("maxStorageBufferRange"))));
  EXPECT_THAT(findings("throughput/rows=32", "subgroup"),
              Contains(Pair("subgroup_size", *capabilities_.limit("subgroupSize"))));
  EXPECT_THAT(findings("throughput/rows=32", "portable"), Contains(Pair("submission_flops", testing::Gt(0))));
  EXPECT_THAT(findings("bandwidth/mib=1", "portable"),
              testing::IsSupersetOf({Pair("upload_memory_type", 0), Pair("readback_memory_type", 0)}));
}

TEST_F(OnLavapipe, ABufferThatWasOnlyAllocatedOrBoundIsNotCalledVerified) {
  for (const auto& [variant, finding] : {std::pair{"allocate", "allocated_bytes"}, {"bind", "bound_bytes"}}) {
    auto findings = executor()
                        .run({.case_id = "memory_steps/bytes=134217728", .variant = variant, .seed = 1, .timing_s = 0})
                        .findings;
    EXPECT_EQ(findings[finding], 134217728);
    EXPECT_LT(findings["buffer_bytes"], 1 << 20);
    EXPECT_LT(findings["binding_bytes"], 1 << 20);
  }
}

TEST_F(OnLavapipe, AFaultOnSecondUseIsCaught) {
  int use = 0;
  const auto damage = [&](const Slice&, const BufferView& view) {
    if (++use == 2) {
      gpu_->write({view.buffer, view.offset, 4}, [](auto bytes) { std::memset(bytes.data(), 0x71, 4); });
    }
  };
  const Result result = executor(damage).run({.case_id = "add/type=f32/a=64/b=64", .variant = "portable", .uses = 3});
  EXPECT_EQ(to_string(result.outcome), "wrong");
}

}  // namespace
}  // namespace vkvet
