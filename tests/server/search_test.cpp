#include "db/search/search.hpp"

#include "db/runs/runs.hpp"
#include "quirks/formats/plain_names.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/vendor.hpp"
#include "tests/server/fixture.hpp"

namespace vkvet {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::string_view kRadeon = "AMD Radeon RX 7900 XTX (RADV NAVI31)";
constexpr std::string_view kArc = "Intel(R) Arc(tm) A770 Graphics (DG2)";
constexpr std::string_view kHopper = "NVIDIA H100 80GB HBM3";
constexpr std::string_view kNouveau = "NVIDIA RTX A6000 (NVK GA102)";

// The reports are invented.
class Searching : public ServiceTest {
 public:
  Searching() {
    const Capabilities full{.extensions = {"VK_KHR_cooperative_matrix"},
                            .features = {{"cooperativeMatrix", true}, {"shaderFloat16", true}},
                            .limits = {{"maxBufferSize", 8ULL << 30}}};
    add(kRadeon, "radv", 0x744c, 24, full);
    add(kRadeon, "radv", 0x744c, 25, {});
    add(kArc, "anv", 0x56a0, 25, {.extensions = {"VK_KHR_other"}, .limits = {{"maxBufferSize", 1ULL << 30}}});
    add(kHopper, "nvidia", 0x2330, 580, {.extensions = {"VK_KHR_cooperative_matrix"}});
    add(kNouveau, "nvk", 0x2230, 25, {});
  }

  void add(std::string_view name, std::string_view driver, std::uint32_t device_id, std::uint32_t major,
           const Capabilities& capabilities, const char* os = "linux") {
    Device device{.name = std::string(name),
                  .device_id = device_id,
                  .driver_id = driver_id_named(driver),
                  .driver_version = major << 22,
                  .os = os};
    device.vendor_id = vendor_of(device);
    Transaction db = service.history.write();
    CapabilityWriter writer(db);
    writer.add_report(device, capabilities, "gpuinfo");
    writer.flush();
    db.commit();
  }

  SearchAnswer ask(const Search& search) { return search_capabilities(service.history.read(), search); }

  std::vector<std::string> names(std::string_view terms) {
    std::vector<std::string> found;
    for (const SearchHit& hit : ask({std::string(terms)}).hits) {
      found.push_back(hit.device.device.name);
    }
    return found;
  }
};

TEST_F(Searching, EveryStoredGpuFindsItselfByName) {
  std::uint32_t device_id = 0;
  for (const char* name : {"llvmpipe (LLVM 15.0.7, 256 bits)", "fp16 VK_GPU a=b 2x2x2 <3", "Mali-G715",
                           "Virtio-GPU Venus (Intel(R) UHD Graphics 630 (CFL GT2)) a b c d e f g h"}) {
    add(name, "lavapipe", ++device_id, 25, {});
  }
  vkvet::Run only_with_a_setup = SyntheticRun{}.make();
  only_with_a_setup.setup = {{"LP_DEBUG", "cs"}};
  store_runs(service.history, {&only_with_a_setup, 1});
  std::size_t devices = 0;
  for_each_device(service.history.read(), [&](const StoredDevice& stored) {
    EXPECT_THAT(names(stored.device.name), Contains(stored.device.name));
    ++devices;
  });
  EXPECT_EQ(devices, 10);
}

TEST_F(Searching, AWholeNameComesBeforeTheNamesThatHoldItsWords) {
  add("Radeon RX 7900", "radv", 0x7448, 25, {});
  EXPECT_THAT(names("radeon rx 7900"), ElementsAre("Radeon RX 7900", kRadeon));
  EXPECT_THAT(names("rx 7900"), ElementsAre(kRadeon, "Radeon RX 7900"));
}

TEST_F(Searching, AnOsChoosesAmongTheBuildsOfOneGpu) {
  add(kHopper, "nvidia", 0x2330, 570, {}, "windows");
  for (const char* terms : {"nvidia Windows", "os=windows"}) {
    const SearchAnswer answer = ask({terms});
    EXPECT_EQ(answer.matching_builds, 1) << terms;
    EXPECT_EQ(answer.hits.at(0).device.device.os, "windows") << terms;
  }
  EXPECT_EQ(ask({"h100 linux"}).hits.at(0).builds, 1);
  EXPECT_THAT(names("intel windows"), IsEmpty());
}

TEST_F(Searching, WordsAreForgiven) {
  for (const char* terms : {"rx7900xtx", "7900 AMD", "radeon*xtx", "RADV 24.0", "0x744C"}) {
    EXPECT_THAT(names(terms), ElementsAre(kRadeon)) << terms;
  }
  for (const char* terms : {"56a0", "8086:56a0", "Intel\u00ae Arc\u2122 A770", "\"arc a770\""}) {
    EXPECT_THAT(names(terms), ElementsAre(kArc)) << terms;
  }
  EXPECT_THAT(names("nvidia"), ElementsAre(kHopper, kNouveau));
  EXPECT_THAT(names("driver=nvidia"), ElementsAre(kHopper));
  EXPECT_THAT(names("56a"), IsEmpty());
}

TEST_F(Searching, CapabilitiesAreForgiven) {
  for (const char* terms : {"Coopmat", "vk_khr_cooperative_matrix", "KHR_cooperative_matrix", "coopmat = true"}) {
    EXPECT_THAT(names(terms), ElementsAre(kRadeon, kHopper)) << terms;
  }
  for (const char* terms :
       {"maxBufferSize>4 GiB", "maxbuffersize > 4G", "maxBufferSize=8,589,934,592", "shaderFloat16=true"}) {
    EXPECT_THAT(names(terms), ElementsAre(kRadeon)) << terms;
  }
  EXPECT_THAT(names("coopmat=false"), ElementsAre(kArc));
  EXPECT_THROW(names("maxBufferSize>4,8GB"), InputError);
  EXPECT_THAT([&] { names("maxBuferSize>1"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("maxBufferSize")));
}

TEST_F(Searching, AReportThatDoesNotSayIsNoNo) {
  const SearchAnswer answer = ask({"coopmat"});
  EXPECT_EQ(answer.unreported_builds, 2);
  ASSERT_EQ(answer.hits.size(), 2);
  EXPECT_EQ(answer.hits[0].newest_unreported, "25.0.0");
  EXPECT_EQ(answer.hits[0].newest_lacks, "");
  EXPECT_FALSE(answer.hits[0].by_extension);
  EXPECT_TRUE(answer.hits[1].by_extension);
  EXPECT_EQ(ask({.terms = "maxBufferSize>4GiB", .unreported = true}).total, 3);
  EXPECT_THAT(get("/search", {{"q", "maxBufferSize>4GiB"}, {"unreported", "1"}}).body,
              testing::HasSubstr("not reported"));
}

TEST(PlainNames, ASizeJustShortOfARoundOneIsNotRounded) {
  EXPECT_EQ(format_limit("maxBufferSize", 1ULL << 32), "4 GiB");
  EXPECT_EQ(format_limit("maxBufferSize", 0xfffffffc), "4 GiB - 4 B");
  EXPECT_EQ(format_limit("maxComputeSharedMemorySize", 49'152), "48 KiB");
  EXPECT_EQ(format_limit("maxSubgroupSize", 1024), "1,024");
  EXPECT_EQ(vendor_title(kAmdVendor), "AMD");
}

}  // namespace
}  // namespace vkvet
