// What lavapipe does not advertise, and so cannot show.

#include <gmock/gmock.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/core/strings.hpp"
#include "quirks/layer/masking/masking.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

Restrictions hiding(std::string_view feature) { return restrictions_for({}, {std::string(feature)}); }

// Each extension of the Vulkan registry with each name in its `depends` expression.
std::vector<std::pair<std::string, std::string>> registry_dependencies() {
  pugi::xml_document registry;
  registry.load_file(VULKAN_REGISTRY);
  std::vector<std::pair<std::string, std::string>> dependencies;
  for (const pugi::xml_node extension : registry.child("registry").child("extensions")) {
    std::string depends = extension.attribute("depends").value();
    std::ranges::replace_if(depends, [](char c) { return c == '(' || c == ')' || c == '+'; }, ',');
    for (const std::string_view needed : split(depends, ',')) {
      dependencies.emplace_back(extension.attribute("name").value(), needed);
    }
  }
  return dependencies;
}

TEST(Restrictions, HideEveryExtensionThatTheRegistrySaysDependsOnAHiddenOne) {
  const auto dependencies = registry_dependencies();
  int dependents = 0;
  for (const Feature& feature : kFeatures) {
    const Restrictions restrictions = hiding(feature.name);
    EXPECT_TRUE(feature.extension.empty() || hides_extension(restrictions, feature.extension)) << feature.name;
    for (const auto& [extension, needed] : dependencies) {
      if (hides_extension(restrictions, needed)) {
        EXPECT_TRUE(hides_extension(restrictions, extension)) << extension << " needs " << needed;
        ++dependents;
      }
    }
  }
  EXPECT_GT(dependents, 10);
}

TEST(Restrictions, Coopmat2GoesWithCoopmatButNotTheOtherWayRound) {
  for (const std::string_view denied : {"coopmat", "coopmat2"}) {
    const bool keeps_coopmat = denied != "coopmat";
    VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR,
                                                   nullptr, 1, 1, 1};
    VkPhysicalDeviceCooperativeMatrixFeaturesNV old{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV,
                                                    &bf16, 1, 1};
    VkPhysicalDeviceCooperativeMatrix2FeaturesNV second{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV, &old, 1, 1, 1, 1, 1, 1, 1};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &second};
    const VkDeviceCreateInfo request{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features};
    const Restrictions restrictions = hiding(denied);
    EXPECT_TRUE(requested_features(request).contains("coopmat2"));

    mask(restrictions, features);
    EXPECT_FALSE(second.cooperativeMatrixWorkgroupScope || second.cooperativeMatrixBlockLoads);
    EXPECT_EQ(old.cooperativeMatrix, keeps_coopmat);
    EXPECT_EQ(bf16.shaderBFloat16CooperativeMatrix, keeps_coopmat);
    EXPECT_TRUE(bf16.shaderBFloat16Type);
    EXPECT_TRUE(hides_extension(restrictions, "VK_NV_cooperative_matrix2"));
    EXPECT_NE(hides_extension(restrictions, "VK_KHR_cooperative_matrix"), keeps_coopmat);
    EXPECT_FALSE(requested_features(request).contains("coopmat2"));
  }
}

TEST(Restrictions, HiddenDotProductsKeepOnlyTheMarkOfRdna3) {
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  v13.integerDotProduct4x8BitPackedSignedAccelerated = VK_TRUE;
  v13.integerDotProduct4x8BitPackedMixedSignednessAccelerated = VK_TRUE;
  v13.storageTexelBufferOffsetAlignmentBytes = 16;
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v13};
  mask(hiding("int_dot"), properties);
  EXPECT_TRUE(v13.integerDotProduct4x8BitPackedMixedSignednessAccelerated);
  EXPECT_FALSE(v13.integerDotProduct4x8BitPackedSignedAccelerated);
  EXPECT_EQ(v13.storageTexelBufferOffsetAlignmentBytes, 16);
}

// What a GPU with subgroups of 8 to 32 says of them once `part` is hidden.
VkPhysicalDeviceSubgroupSizeControlProperties sizes_without(const std::string& part, std::string_view engine = {}) {
  const Policy policy{.subject = {.capabilities = {.limits = {{"minSubgroupSize", 8}, {"maxSubgroupSize", 32}}}}};
  VkPhysicalDeviceSubgroupSizeControlProperties sizes{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
      .minSubgroupSize = 8,
      .maxSubgroupSize = 32,
      .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes};
  mask(restrictions_for(policy, {part}, engine), properties);
  return sizes;
}

TEST(Restrictions, TheSmallestSubgroupSizeLeavesTheRange) {
  const auto sizes = sizes_without("subgroup_size_8");
  EXPECT_EQ(sizes.minSubgroupSize, 16);
  EXPECT_EQ(sizes.requiredSubgroupSizeStages, VK_SHADER_STAGE_COMPUTE_BIT);
}

TEST(Restrictions, NoSizeCanBeRequiredWhereTheRangeCannotBeNarrowed) {
  // With a least size of 16, ggml would take this GPU for a newer one.
  for (const auto& sizes : {sizes_without("subgroup_size_16"), sizes_without("subgroup_size_32"),
                            sizes_without("subgroup_size_8", "ggml")}) {
    EXPECT_EQ(sizes.minSubgroupSize, 8);
    EXPECT_EQ(sizes.maxSubgroupSize, 32);
    EXPECT_EQ(sizes.requiredSubgroupSizeStages, 0);
  }
}

TEST(Restrictions, GgmlLosesItsFusedAttentionOnlyWhereThatWouldIgnoreWhatIsHidden) {
  const auto loses_attention = [](std::uint64_t least, std::uint64_t most, const char* hidden) {
    const Capabilities device{.limits = {{"minSubgroupSize", least}, {"maxSubgroupSize", most}}};
    return restrictions_for({.subject = {.capabilities = device}}, {hidden}, "ggml").hides("subgroup_shuffle");
  };
  EXPECT_TRUE(loses_attention(32, 64, "subgroup_size_32"));
  EXPECT_TRUE(loses_attention(16, 32, "subgroup_ballot"));
  EXPECT_FALSE(loses_attention(32, 64, "coopmat"));
  EXPECT_FALSE(loses_attention(16, 32, "int_dot"));
  EXPECT_FALSE(loses_attention(32, 32, "subgroup_size_control"));
}

TEST(Restrictions, GgmlLosesItsMatricesWithWhatItsAttentionUsesUnasked) {
  for (const char* hidden : {"coopmat_f16acc", "fp16", "subgroup_arithmetic"}) {
    EXPECT_TRUE(restrictions_for({}, {hidden}, "ggml").hides("coopmat")) << hidden;
    EXPECT_FALSE(restrictions_for({}, {hidden}).hides("coopmat")) << hidden;
  }
}

// A policy whose one failure suspects these features.
Policy suspecting(const std::vector<std::string>& features) {
  Policy policy{.faults = {{.variant = "fast", .failure = {.features = features}, .suspected = features}}};
  for (const std::string& feature : features) {
    policy.features[feature] = {Verdict::kUnknown, Source::kMeasured, "it may be the cause"};
  }
  policy.features["coopmat2"] = {Verdict::kUnsupported};
  return policy;
}

std::vector<std::string> hidden_under(const Policy& policy) {
  std::vector<std::string> names;
  for (const auto& [name, hidden] : restrictions_for(policy).hidden) {
    names.push_back(name);
  }
  return names;
}

TEST(Restrictions, OnlyTheMostSpecialisedSuspectOfAFailureIsHidden) {
  const Policy policy = suspecting({"fp16", "coopmat", "storage16"});
  EXPECT_THAT(hidden_under(policy), testing::ElementsAre("coopmat"));
  EXPECT_THAT(unavoided_faults(policy, restrictions_for(policy)), testing::IsEmpty());
}

TEST(Restrictions, ASuspectThatProgramsNeedStaysAndItsFailureIsUnavoided) {
  const Policy policy = suspecting({"int8", "storage16"});
  EXPECT_THAT(hidden_under(policy), testing::IsEmpty());
  EXPECT_THAT(unavoided_faults(policy, restrictions_for(policy)), testing::SizeIs(1));
}

TEST(Restrictions, NeitherAnUntestedFeatureNorOneThatAnOverrideAllowsIsHidden) {
  Policy policy = suspecting({"coopmat"});
  policy.features["coopmat"] = {Verdict::kAllow, Source::kOverride};
  policy.features["bf16"] = {};
  EXPECT_THAT(hidden_under(policy), testing::IsEmpty());
}

}  // namespace
}  // namespace vkvet::layer
