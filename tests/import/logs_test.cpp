// Devices and errors in logs, system reports and prose. The inputs are written for these tests.

#include <gmock/gmock.h>

#include "base/core/strings.hpp"
#include "quirks/model/driver.hpp"
#include "workflows/explain/reading/input.hpp"

namespace vkvet {
namespace {

using enum Symptom;

Input input_of(std::string_view text) {
  Input input;
  add_bytes(input, text);
  return input;
}

std::string described(std::string_view text) {
  std::vector<std::string> descriptions;
  for (const LoggedDevice& logged : devices_in(input_of(text), {})) {
    descriptions.push_back(describe(logged.report.device));
  }
  return join(descriptions, "; ");
}

TEST(Logs, EachProgramsWayOfNamingADeviceIsRead) {
  const std::string name = "AMD Radeon RX 7600 (RADV NAVI33)";
  for (const std::string& text : {
           concat("0.00.1 I   - Vulkan0 : ", name, " (8176 MiB, 7000 MiB free)"),
           concat("Available devices:\n  Vulkan0: ", name, " (8176 MiB, 7000 MiB free)"),
           concat("load: using device Vulkan0 (", name, ") (0000:03:00.0) - 7000 MiB free"),
           concat(R"(msg="inference compute" library=Vulkan name=Vulkan0 description=")", name, R"(" type=discrete)"),
           concat("Welcome to KoboldCpp\nggml_vulkan: 0 = ", name, " (radv) | uma: 0 | fp16: 1"),
           concat("ggml_vulkan: 0 = ", name, " (radv)"),
           concat("ggml_vulkan: 0 = ", name, " (ra"),
           concat("0 = ", name, " (radv) | uma: 0 | fp"),
           concat("ggml_vulkan: 0 = ", name, " (radv) version: 7000 (abc) built with cc"),
           concat(R"({"msg": "ggml_vulkan: 0 = )", name, R"( (radv) | uma: 0\n"})"),
           concat(R"({"gpu_info": ")", name, R"(", "backends": "Vulkan"})", "\n", R"({"n_gen": 128})"),
           concat("[\n  {\n    \"gpu_info\": \"", name, "\",\n    \"backends\": \"Vulkan\"\n  }\n]"),
           concat("build_commit,cpu_info,gpu_info,backends\n\"abc\",\"A CPU\",\"", name, R"(","Vulkan")"),
           concat("INSERT INTO test (cpu_info, gpu_info, backends) VALUES ('A CPU', '", name, "', 'Vulkan');"),
           concat("[0 ", name, "]  queueC=1[4]  queueT=0[1]\n[0 ", name, "]  fp16-p/s/a=1/1/1"),
           concat("AdapterInfo {\n  name: \"", name,
                  "\",\n  vendor: 4098,\n  driver: \"radv\",\n  backend: Vulkan,\n}"),
       }) {
    EXPECT_EQ(described(text), name + " (radv of unknown version)") << text;
  }
}

TEST(Logs, BannersJoinedOnOneLineStayApart) {
  const Log log = input_of(
                      "ggml_vulkan: 0 = A (NVIDIA) | uma: 0 | matrix cores: none ggml_vulkan: 1 = B (radv) "
                      "ggml_vulkan: 2 = C (radv) | uma: 1 |\nint dot: 0")
                      .log;
  ASSERT_EQ(log.devices.size(), 3);
  EXPECT_EQ(log.devices[1].report.device.name, "B");
  EXPECT_THAT(log.devices[2].features_off, testing::ElementsAre("int_dot"));
}

TEST(Logs, AFeatureThatIsOnInOneOfTwoRunsIsNotOff) {
  const std::string banner = "ggml_vulkan: 0 = A (radv) | uma: 0 | fp16: 0 | int dot: ";
  EXPECT_THAT(input_of(concat(banner, "1\n", banner, "0\n")).log.devices.at(0).features_off,
              testing::ElementsAre("fp16"));
}

TEST(Logs, TheLeadingErrorIsTheOneThatTheOthersFollowFrom) {
  for (const auto& [text, symptom] : std::vector<std::pair<std::string, Symptom>>{
           {"vkQueueSubmit failed -4", kDeviceLost},
           {"vkAllocateMemory failed -2", kOutOfMemory},
           {"vkCreateInstance failed -9", kNoDevice},
           {"thread 'main' panicked at x.rs:1\nParent device is lost", kDeviceLost},
           {"wgpu error: Validation Error\nBuffer size 9 is greater than the maximum buffer size (8)", kBufferTooLarge},
           {"[ 12.3] i915 0000:00:02.0: [drm] GPU HANG: ecode 12:1:0", kDeviceLost},
           {"NVRM: Xid (PCI:0000:01:00): 109, pid=1", kDeviceLost},
           {"Aborted (core dumped)\nvk::Device::allocateMemory: ErrorOutOfDeviceMemory", kOutOfMemory},
           {"OSError: exception: access violation reading 0x0", kCrash},
       }) {
    EXPECT_EQ(input_of(text).log.errors.at(0).symptom, symptom) << text;
  }
}

TEST(Logs, AFailureCountsOnceAndOnlyTheFirstHundredAreListed) {
  const std::string test = "ADD(type=f32,ne=[1,1,1,1],nr=[1,1,1,1])";
  EXPECT_EQ(input_of(concat(test, ": FAIL\nFailing tests:\n", test)).log.devices.at(0).tally.failed, 1);
  const TestTally many = input_of(join(std::vector<std::string>(500, test + ": FAIL"), "\n")).log.devices.at(0).tally;
  EXPECT_EQ(many.failed, 500);
  EXPECT_EQ(many.failures.size(), kMostListedFailures);
}

TEST(SystemReports, GiveTheGpuItsIdsAndItsDriver) {
  const std::string inxi =
      "System:\n  Kernel: 6.14.2-arch1 arch: x86_64 Distro: Arch Linux\nGraphics:\n"
      "  Device-1: AMD Navi 33 [Radeon RX 7600M XT] vendor: Example driver: amdgpu\n    v: kernel chip-ID: 1002:73f0\n"
      "  API: OpenGL v: 4.6 vendor: amd mesa v: 25.0.4-arch1.1\nAudio:\n  Device-1: AMD Navi 31 HDMI/DP Audio driver: "
      "snd\n";
  EXPECT_EQ(described(inxi), "AMD Navi 33 [Radeon RX 7600M XT] (radv 25.0.4)");
  const Device device = devices_in(input_of(inxi), {}).at(0).report.device;
  EXPECT_EQ(device.device_id, 0x73f0);
  EXPECT_EQ(device.kernel, "6.14.2");
  const std::string steam =
      "Operating System Version:\n  Ubuntu 24.04\nVideo Card:\n  Driver:  AMD AMD Radeon RX 6600 (radeonsi, navi23, "
      "LLVM 19)\n"
      "  Driver Version:  4.6 (Compatibility Profile) Mesa 24.2.8\n  VendorID:  0x1002\n  DeviceID:  0x73ff\n";
  EXPECT_EQ(described(steam), "AMD Radeon RX 6600 (radv 24.2.8)");
  EXPECT_EQ(devices_in(input_of(steam), {}).at(0).report.device.device_id, 0x73ff);
}

TEST(Prose, GivesTheGpuAndTheDriverInEachVendorsSpelling) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"GPU: Arc A580\nDriver: 32.0.101.6979\nOS: Win 11", "Intel Arc A580 (intel-windows 101.6979)"},
           {"an intel arc b580, mesa-vulkan-drivers 25.2.8-0ubuntu1", "Intel Arc B580 (anv 25.2.8)"},
           {"7900xtx with vulkan-radeon 1:25.1.3-2", "AMD Radeon RX 7900 XTX (radv 25.1.3)"},
           {"Radeon 780M, Windows 11, driver 2.0.331", "AMD Radeon 780M (amd 2.0.331)"},
           {"RTX 4070 Ti, Driver Version: 580.65.06", "NVIDIA GeForce RTX 4070 Ti (nvidia 580.65.06)"},
           {"GTX 860M, driver 32.0.15.8129", "NVIDIA GeForce GTX 860M (nvidia 581.29)"},
           {"Adreno 750 on Android, 512.762.12", "Adreno 750 (qualcomm 512.762.12)"},
           {"Mali-G715, Android, v1.r44p1", "Mali-G715 (mali 44.1.0)"},
           {"Radeon Pro 5500M on macOS with MoltenVK 1.2.11", "AMD Radeon Pro 5500M (moltenvk 1.2.11)"},
           {"a Renoir APU (gfx90c) on Ubuntu", "AMD Radeon Graphics Renoir (radv of unknown version)"},
           {"my Intel iGPU on Windows", "Intel GPU of unknown model (intel-windows of unknown version)"},
           {"RX 6600: Mesa 25.0.7 works and Mesa 25.1.0 does not", "AMD Radeon RX 6600 (radv of unknown version)"},
       }) {
    EXPECT_EQ(described(text), expected);
  }
}

TEST(Prose, NamesAGpuAsItsVendorDoes) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"Nvidia 1660 super", "NVIDIA GeForce GTX 1660 Super"},
           {"It crashes on my 3090", "NVIDIA GeForce RTX 3090"},
           {"GeForce 930MX", "NVIDIA GeForce 930MX"},
           {"Tesla V100-SXM2", "NVIDIA Tesla V100"},
           {"Intel(R) UHD Graphics 610", "Intel UHD Graphics 610"},
           {"Core Ultra 7 155H", "Intel Graphics (MTL)"},
           {"AMD W6900X", "AMD Radeon Pro W6900X"},
           {"Ryzen AI Max+ 395 with Radeon 8060S", "AMD Radeon 8060S"},
           {"a Ryzen 5 5600G", "AMD Radeon Graphics of a Ryzen 5 5600G"},
           {"M2 Max MacBook", "Apple M2 Max"},
           {"Mali G-78", "Mali-G78"},
           {"Snapdragon 8 Gen 2", "Adreno of a Snapdragon 8 Gen 2"},
           {"#0 in libvulkan_radeon.so", "AMD GPU of unknown model"},
           {"It crashes at 4090 tokens, after 3060 ms, on a Ryzen 9 7950X", ""},
       }) {
    const std::vector<LoggedDevice> devices = devices_in(input_of(text), {});
    ASSERT_EQ(devices.size(), 1) << text;
    EXPECT_EQ(devices.front().report.device.name, expected) << text;
  }
}

TEST(Prose, AFormsUntickedBoxesNameNoSystem) {
  const Input input = input_of("RX 6600\n- [x] Windows\n- [ ] Linux / Ubuntu\n");
  EXPECT_EQ(devices_in(input, {}).at(0).report.device.os, "windows");
}

TEST(Prose, AGivenVersionGoesToTheDriverThatNumbersItsVersionsSo) {
  const Input input = input_of("ggml_vulkan: 0 = A (NVIDIA) | uma: 0\nggml_vulkan: 1 = B (radv) | uma: 1\n");
  const std::vector<LoggedDevice> devices = devices_in(input, {.driver_version = "25.1.9"});
  EXPECT_EQ(driver_version(devices.at(0).report.device), std::nullopt);
  EXPECT_EQ(driver_version(devices.at(1).report.device)->text, "25.1.9");
}

}  // namespace
}  // namespace vkvet
