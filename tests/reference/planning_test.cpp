// Which variants and tunings the kernels offer, given the capabilities that real drivers advertise.

#include <gmock/gmock.h>

#include "compute/kernels/common/case.hpp"
#include "tests/reference/support/devices.hpp"

namespace vkvet::reference {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;
using testing::Pair;

constexpr const char* kProduct = "matmul/a=f16/b=f16/m=4096/n=4096/k=4096";
constexpr const char* kAttention = "attention/d=128/heads=8/kv_heads=2/n=512/kv=1024/mask=causal";

// The supported variants that use the feature, each with the subgroup size that it requires.
std::map<std::string, std::uint32_t> variants_with(const char* feature, const char* id, std::string_view device) {
  const Capabilities capabilities = recorded_device(device);
  const Case parsed(id);
  std::map<std::string, std::uint32_t> sizes;
  for (const Variant& variant : parsed.variants(capabilities, false)) {
    if (variant.unsupported.empty() && std::ranges::count(variant.features, feature) > 0) {
      for (const vkvet::Dispatch& dispatch : variant.plan(variant.tunings.front()).dispatches) {
        sizes[variant.name] = std::max(sizes[variant.name], dispatch.program.subgroup_size);
      }
    }
  }
  return sizes;
}

// The most matrices of sums that a subgroup holds in any tuning of the product.
std::uint32_t most_matrices(std::string_view device, const char* variant) {
  const Capabilities capabilities = recorded_device(device);
  const Case parsed(kProduct);
  std::uint32_t most = 0;
  for (const Tuning& tile : parsed.variant(variant, capabilities, false).tunings) {
    most = std::max(most, tile.at("blocks_m") * tile.at("blocks_n"));
  }
  return most;
}

TEST(RealCapabilities, CooperativeVariantsHaveTheSubgroupSizesAtWhichATileFits) {
  for (const char* id : {kProduct, kAttention}) {
    EXPECT_THAT(variants_with("coopmat", id, "a770"), ElementsAre(Pair("coopmat", 16), Pair("coopmat_sg8", 8)));
    EXPECT_THAT(variants_with("coopmat", id, "b580"),
                testing::IsSupersetOf({Pair("coopmat", 32), Pair("coopmat_sg16", 16)}));
    EXPECT_THAT(variants_with("coopmat", id, "rx7900"),
                testing::IsSupersetOf({Pair("coopmat", 64), Pair("coopmat_sg32", 32)}));
    EXPECT_THAT(variants_with("coopmat", id, "rx6800"), ElementsAre());
  }
}

// ANV lists the extension with a largest dimension of 0.
TEST(RealCapabilities, IntelGetsNoVariantOnCoopmat2) {
  ASSERT_THAT(recorded_device("b580").extensions, Contains("VK_NV_cooperative_matrix2"));
  EXPECT_THAT(variants_with("coopmat2", kProduct, "b580"), ElementsAre());
  EXPECT_THAT(variants_with("coopmat2", kProduct, "h100"), Contains(testing::Key("coopmat2")));
}

TEST(RealCapabilities, TilesFollowTheRegistersThatTheSubgroupSizesImply) {
  EXPECT_EQ(most_matrices("h100", "coopmat_f16acc"), 32);
  EXPECT_EQ(most_matrices("rx7900", "coopmat_f16acc"), 16);
  EXPECT_LE(most_matrices("b580", "coopmat"), 4);
}

// The step down needs somewhere to go, and a search on NVIDIA has no time to spare.
TEST(RealCapabilities, AttentionMayShareItsScoresOnlyWhereRegistersAreFew) {
  const auto tunings_on = [](std::string_view device) {
    const Capabilities capabilities = recorded_device(device);
    return Case(kAttention).variant("coopmat", capabilities, false).tunings;
  };
  const auto shares_scores = Contains(testing::Key("shared_scores"));
  EXPECT_THAT(tunings_on("a770"), testing::Each(shares_scores));
  EXPECT_THAT(tunings_on("rx7900").front(), Not(shares_scores));
  EXPECT_THAT(tunings_on("rx7900").back(), shares_scores);
  EXPECT_THAT(tunings_on("h100"), testing::Each(Not(shares_scores)));
}

}  // namespace
}  // namespace vkvet::reference
