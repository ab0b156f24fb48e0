// What lavapipe does not advertise, and so cannot show.

#include "quirks/layer/restrictions.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/core/strings.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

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
    const Restrictions restrictions{.denied = {feature.name}};
    EXPECT_TRUE(feature.extension.empty() || restrictions.hides_extension(feature.extension)) << feature.name;
    for (const auto& [extension, needed] : dependencies) {
      if (restrictions.hides_extension(needed)) {
        EXPECT_TRUE(restrictions.hides_extension(extension)) << extension << " needs " << needed;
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
    const Restrictions restrictions{.denied = {denied}};
    EXPECT_EQ(restrictions.hidden_request(request), "coopmat2");

    restrictions.restrict(features);
    EXPECT_FALSE(second.cooperativeMatrixWorkgroupScope || second.cooperativeMatrixBlockLoads);
    EXPECT_EQ(old.cooperativeMatrix, keeps_coopmat);
    EXPECT_EQ(bf16.shaderBFloat16CooperativeMatrix, keeps_coopmat);
    EXPECT_TRUE(bf16.shaderBFloat16Type);
    EXPECT_TRUE(restrictions.hides_extension("VK_NV_cooperative_matrix2"));
    EXPECT_NE(restrictions.hides_extension("VK_KHR_cooperative_matrix"), keeps_coopmat);
    EXPECT_EQ(restrictions.hidden_request(request), std::nullopt);
  }
}

TEST(Restrictions, NoDotProductIsAcceleratedOnceTheyAreHidden) {
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  v13.integerDotProduct4x8BitPackedSignedAccelerated = VK_TRUE;
  v13.storageTexelBufferOffsetAlignmentBytes = 16;
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v13};
  Restrictions{.denied = {"int_dot"}}.restrict(properties);
  EXPECT_FALSE(v13.integerDotProduct4x8BitPackedSignedAccelerated);
  EXPECT_EQ(v13.storageTexelBufferOffsetAlignmentBytes, 16);
}

}  // namespace
}  // namespace vkvet::layer
