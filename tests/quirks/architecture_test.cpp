#include "quirks/matching/architecture.hpp"

#include <gtest/gtest.h>

#include "base/core/strings.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/model/vendor.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {
namespace {

std::string architectures_of(const Device& device, const Capabilities& capabilities = {}) {
  return join(possible_architectures(device, capabilities));
}

struct Chip {
  std::uint32_t vendor = 0;
  std::string_view architecture;
  std::vector<std::uint32_t> device_ids;
};

// The first and last id of each block in pci.ids and Mesa, and the ids that lie outside their family's block.
TEST(Architectures, ComeFromTheDeviceId) {
  for (const Chip& chip : std::vector<Chip>{
           {kAmdVendor,
            "gcn",
            {0x1304, 0x15d8, 0x1638, 0x6600, 0x67df, 0x69af, 0x6fdf, 0x7300, 0x738c, 0x74a1, 0x98e4}},
           {kAmdVendor, "rdna1", {0x13fe, 0x7310, 0x731f, 0x7340, 0x7362}},
           {kAmdVendor, "rdna2", {0x13c0, 0x1435, 0x163f, 0x164e, 0x1681, 0x73a1, 0x73ef, 0x73ff, 0x7421, 0x743f}},
           {kAmdVendor, "rdna3", {0x1114, 0x150e, 0x1586, 0x15bf, 0x164f, 0x1902, 0x73f0, 0x7448, 0x747e, 0x749f}},
           {kAmdVendor, "rdna4", {0x7550, 0x7551, 0x7590}},
           {kIntelVendor, "pre-xe", {0x1616, 0x1a84, 0x3e92, 0x4571, 0x4e71, 0x5917, 0x8a52, 0x9bc4}},
           {kIntelVendor, "xe1", {0x4680, 0x4905, 0x4c8a, 0x5690, 0x56c2, 0x7d55, 0x9a49, 0xa7a0, 0xb640}},
           {kIntelVendor, "xe2", {0x6420, 0x64a0, 0xe202, 0xe223}},
           {kIntelVendor, "xe3", {0xb080, 0xb0b0, 0xd740, 0xd75f, 0xfd80}},
           {kNvidiaVendor, "pre-turing", {0x0fc0, 0x13c2, 0x1b80, 0x1df6}},
           {kNvidiaVendor, "turing", {0x1e02, 0x1ff9, 0x2182, 0x21d1}},
           {kNvidiaVendor, "post-turing", {0x20b0, 0x2204, 0x2330, 0x2684, 0x2b85, 0x3182}},
       }) {
    for (const std::uint32_t id : chip.device_ids) {
      EXPECT_EQ(architectures_of({.vendor_id = chip.vendor, .device_id = id}), chip.architecture) << std::hex << id;
    }
  }
}

TEST(Architectures, AnUnassignedIdBesideAKnownOneDecidesNothing) {
  EXPECT_EQ(architectures_of({.vendor_id = kAmdVendor, .device_id = 0x73f1}), "gcn, rdna1, rdna2, rdna3, rdna4");
}

TEST(Architectures, ComeFromTheNameAlone) {
  for (const auto& [name, architecture] : std::vector<std::pair<std::string, std::string>>{
           {"AMD Radeon RX 570", "gcn"},
           {"AMD Radeon RX 640", "gcn"},
           {"AMD Radeon RX 5700 XT", "rdna1"},
           {"AMD Radeon Pro 5500M", "rdna1"},
           {"AMD BC-250 (RADV GFX1013)", "rdna1"},
           {"rx 6400", "rdna2"},
           {"AMD Radeon(TM) RX 7600M XT", "rdna3"},
           {"AMD Radeon 8060S Graphics (RADV STRIX_HALO)", "rdna3"},
           {"AMD Radeon Graphics (RADV GFX1201)", "rdna4"},
           {"AMD Radeon Graphics", "gcn, rdna1, rdna2, rdna3, rdna4"},
           {"Intel(R) UHD Graphics (JSL)", "pre-xe"},
           {"Intel(R) Arc(tm) A770 Graphics", "xe1"},
           {"Intel Arc A750", "xe1"},
           {"Intel(R) Arc(TM) Pro B70 Graphics", "xe2"},
           {"Intel(R) Arc(tm) Pro B390", "xe3"},
           {"GeForce GTX 860M", "pre-turing"},
           {"NVIDIA GeForce GTX 1650", "turing"},
           {"NVIDIA GeForce RTX 2050", "post-turing"},
           {"NVIDIA RTX 2000 Ada Generation", "post-turing"},
           {"llvmpipe", ""},
           {"Mali-G715", ""},
       }) {
    EXPECT_EQ(architectures_of({.name = name}), architecture) << name;
  }
}

TEST(Architectures, AdvertisedPropertiesNarrowThemDown) {
  const Capabilities newer{.limits = {{"minSubgroupSize", 32},
                                      {"maxSubgroupSize", 64},
                                      {"integerDotProduct4x8BitPackedMixedSignednessAccelerated", 1}}};
  EXPECT_EQ(architectures_of({.vendor_id = kAmdVendor}, newer), "rdna3, rdna4");
  EXPECT_EQ(architectures_of({.name = "AMD Radeon RX 9070 XT"}, newer), "rdna4");
  EXPECT_EQ(architectures_of({.vendor_id = kIntelVendor}, {.limits = {{"minSubgroupSize", 16}}}), "xe2, xe3");
}

TEST(Architectures, TheRx7600MXtKeepsItsCooperativeMatrices) {
  const Subject subject{{.vendor_id = kAmdVendor, .device_id = 0x73f0, .driver_id = driver_id_named("amd")}};
  EXPECT_EQ(derive_policy(subject, shipped_rules()).features.at("coopmat").verdict, Verdict::kUnknown);
}

TEST(Drivers, TheNewestDriverIdsHaveNames) {
  EXPECT_EQ(driver_name({.driver_id = 29}), "gfxstream");
  EXPECT_EQ(driver_name({.driver_id = 30}), "ape");
  EXPECT_EQ(driver_name({.driver_id = 31}), std::nullopt);
}

}  // namespace
}  // namespace vkvet
