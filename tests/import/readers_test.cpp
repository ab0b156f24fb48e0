#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "base/core/error.hpp"
#include "base/core/strings.hpp"
#include "base/text/decode.hpp"
#include "db/import/report.hpp"
#include "engines/ggml/logs/test_output.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/feature.hpp"
#include "tests/import/fixtures.hpp"
#include "workflows/explain/reading/input.hpp"

namespace vkvet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;
using enum Outcome;

Log log_of(std::string_view text) {
  Input input;
  add_bytes(input, text);
  return input.log;
}

Report only_report(std::string_view text) {
  const FileContents contents = read_reports(text, add_logged_devices);
  EXPECT_EQ(contents.reports.size(), 1);
  return contents.reports.at(0);
}

std::vector<Outcome> outcomes(const std::vector<GgmlTest>& tests) {
  std::vector<Outcome> all(tests.size());
  std::ranges::transform(tests, all.begin(), &GgmlTest::outcome);
  return all;
}

void expect_refusal(const std::string& text, const std::string& reason) {
  EXPECT_THAT([&] { log_of(text); }, ThrowsMessage<InputError>(HasSubstr(reason)));
}

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) {
    bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  }
  return bytes;
}

TEST(Readers, AGpuinfoReportGivesTheDeviceAndWhatItAdvertises) {
  const Report report = only_report(fixture("gpuinfo.json"));
  EXPECT_EQ(describe(report.device), "Example 7000 (RADV NAVI31) (radv 25.1.0-devel)");
  EXPECT_EQ(report.device.os, "linux");
  EXPECT_EQ(report.device.pipeline_cache_uuid, "000102030405060708090a0b0c0d0e0f");
  EXPECT_THAT(report.capabilities.limits,
              ElementsAre(Pair("maxBufferSize", 1U << 31), Pair("maxComputeSharedMemorySize", 65536),
                          Pair("maxComputeWorkGroupCount[0]", 0xffffffff), Pair("maxComputeWorkGroupCount[1]", 65535),
                          Pair("maxComputeWorkGroupCount[2]", 65535), Pair("maxSampleLocationGridSize[0]", 2),
                          Pair("maxSampleLocationGridSize[1]", 4), Pair("maxStorageBufferRange", 0xffffffff),
                          Pair("subgroupSize", 64), Pair("subgroupSupportedOperations", 21)));
  EXPECT_EQ(is_advertised(*find_feature("coopmat"), report.capabilities), true);
  EXPECT_EQ(is_advertised(*find_feature("coopmat2"), report.capabilities), false);
  EXPECT_EQ(is_advertised(*find_feature("int8"), report.capabilities), std::nullopt);
}

TEST(Readers, EveryFormatGivesTheSameDevice) {
  Report expected = only_report(fixture("gpuinfo.json"));
  const Report text = only_report(fixture("full.txt"));
  EXPECT_EQ(text.device, expected.device);
  EXPECT_EQ(text.capabilities, expected.capabilities);

  // An exported profile does not have these.
  expected.device.device_id = std::nullopt;
  expected.device.type = std::nullopt;
  expected.capabilities.memory_types.clear();
  const Report profile = only_report(fixture("profile.json"));
  EXPECT_EQ(profile.device, expected.device);
  EXPECT_EQ(profile.capabilities, expected.capabilities);
}

TEST(Readers, ASummaryHasSeveralDevicesAndNoCapabilities) {
  const std::vector<Report> reports = read_reports(fixture("summary.txt")).reports;
  ASSERT_EQ(reports.size(), 2);
  EXPECT_EQ(reports[0].device.driver_version, only_report(fixture("full.txt")).device.driver_version);
  EXPECT_EQ(reports[0].capabilities, Capabilities());
  EXPECT_EQ(reports[1].device.driver_version, 2435612928);
  EXPECT_EQ(reports[1].device.os, std::nullopt);
}

TEST(Readers, PrintedVersionsOfEveryAgeGiveTheNumber) {
  for (const auto& [driver, printed, raw] : std::vector<std::tuple<std::string, std::string, std::uint32_t>>{
           {"NVIDIA_PROPRIETARY", "2265006080 (0x87014000)", 2265006080},
           {"INTEL_PROPRIETARY_WINDOWS", "101.6043", 1660827},
           {"INTEL_PROPRIETARY_WINDOWS", "0.405.1947", 1660827},
           {"QUALCOMM_PROPRIETARY", "0.807.0", 2150789120},
           {"MOLTENVK", "0.2.2019", 10211},
           {"MESA_NVK", "25.0.64.0", 25U << 22 | 1U << 12}}) {
    const std::string text =
        concat("GPU0:\ndriverVersion = ", printed, "\ndeviceName = X\ndriverID = DRIVER_ID_", driver);
    EXPECT_EQ(only_report(text).device.driver_version, raw) << printed;
  }
}

TEST(Readers, OldVulkaninfoIsRead) {
  const Report text = only_report(
      "GPU0\nVkPhysicalDeviceProperties:\napiVersion = 0x401046  (1.1.70)\ndeviceType = DISCRETE_GPU\ndeviceName = "
      "Old\n"
      "VkPhysicalDeviceLimits:\nmaxComputeWorkGroupSize[1] = 0x400\nVkPhysicalDeviceFeatures:\nshaderInt64 = 1\n");
  const Report json = only_report(R"({"VkPhysicalDeviceFeatures": {"shaderInt64": 1}, "VkPhysicalDeviceProperties": {
      "apiVersion": 4198470.0, "deviceType": 2, "deviceName": "Old", "limits": {"maxComputeWorkGroupSize": [-1, 1024]}}})");
  EXPECT_EQ(text.device, json.device);
  EXPECT_EQ(text.capabilities, json.capabilities);
  EXPECT_EQ(text.capabilities.limit("maxComputeWorkGroupSize[1]"), 1024);
}

TEST(Readers, AnExcerptWithoutHeadingsKeepsItsDevicesApart) {
  const auto reports = read_reports("deviceName = A\ndriverInfo = a\ndeviceName = B\ndriverInfo = b\n").reports;
  ASSERT_EQ(reports.size(), 2);
  EXPECT_EQ(reports[1].device.driver_info, "b");
}

TEST(Readers, PartOfTheExtensionListMakesNothingSeemMissing) {
  const std::string text = fixture("full.txt");
  EXPECT_THAT(only_report(text.substr(0, text.find("VK_KHR_maintenance4"))).capabilities.extensions, IsEmpty());
}

TEST(Readers, BannersOfEveryAgeGiveTheDriverAndNoVersion) {
  for (const auto& [banner, name, driver] :
       std::vector<std::tuple<std::string, std::string, std::optional<std::string>>>{
           {"Vulkan0: Example (RADV NAVI10)", "Example (RADV NAVI10)", "radv"},
           {"Vulkan1: Example (DG2)", "Example (DG2)", std::nullopt},
           {"0.00.120 I ggml_vulkan: 0 = Example (TM) (NVIDIA)", "Example (TM)", "nvidia"},
           {"ggml_vulkan: 2 = Mali-G715 (Mali-G715)", "Mali-G715", "mali"}}) {
    const Report report = only_report(banner + " | uma: 0 | fp16: 1 | warp size: 32 | matrix cores: none");
    EXPECT_EQ(report.device.name, name);
    EXPECT_EQ(driver_name(report.device), driver);
    EXPECT_EQ(driver_version(report.device), std::nullopt);
    // ggml refuses cooperative matrices on some drivers that have them.
    EXPECT_THAT(report.capabilities.features, ElementsAre(Pair("shaderFloat16", true)));
  }
}

TEST(Readers, ALogAndAVulkaninfoOfOneDeviceAreOneReport) {
  const Log log = log_of(fixture("full.txt") +
                         "\nggml_vulkan: 0 = Example 7000 (RADV NAVI31) (radv) | uma: 0 | int dot: 1\n"
                         "terminate called after throwing\nwhat(): ErrorDeviceLost\n");
  ASSERT_EQ(log.devices.size(), 1);
  const Report& report = log.devices.front().report;
  EXPECT_EQ(driver_version(report.device)->text, "25.1.0-devel");
  EXPECT_TRUE(report.capabilities.has("shaderIntegerDotProduct"));
  EXPECT_EQ(log.errors.at(0).line, "what(): ErrorDeviceLost");
}

TEST(GgmlTests, TheConsoleGivesEachVulkanCaseItsOutcome) {
  const std::vector<GgmlTest> tests = read_ggml_tests(fixture("ggml.log"));
  ASSERT_THAT(outcomes(tests), ElementsAre(kWrong, kPass, kUnsupported, kWrong, kWrong, kPass, kDeviceLost));
  EXPECT_EQ(tests[4].name(), "DIV(type=f32,ne=[7,1,1,1],nr=[1,1,1,1],nf=1)");
  EXPECT_EQ(log_of(fixture("ggml.log")).devices.at(0).tally.failed, 3);  // The first is the CPU's.
  EXPECT_EQ(tests[4].detail, "[DIV] ERR = 0.250000000 > 0.000000100");
}

TEST(GgmlTests, CsvGivesEachCaseItsOutcome) {
  EXPECT_THAT(outcomes(read_ggml_tests(fixture("ggml.csv"))), ElementsAre(kPass, kUnsupported, kWrong, kSkipped));
  const auto resaved = read_ggml_tests(
      "Backend_Name;OP_NAME;op_params;test_mode;supported;error_message\nVulkan0;ADD;n=1,m=2;test;1;\n"
      "[ADD] ERR = 1 > 0.1 Vulkan0;ADD;n=2;test;1;test failed\n");
  ASSERT_THAT(outcomes(resaved), ElementsAre(kPass, kWrong));
  EXPECT_EQ(resaved[1].backend, "Vulkan0");
}

TEST(GgmlTests, NoCutThroughAFailureMakesItAPass) {
  for (const std::string_view name : {"ggml.log", "ggml.csv"}) {
    const std::string text = fixture(name);
    const std::vector<GgmlTest> whole = read_ggml_tests(text);
    for (std::size_t length = 0; length < text.size(); ++length) {
      const std::vector<GgmlTest> cut = read_ggml_tests(text.substr(0, length));
      EXPECT_TRUE(cut.empty() || cut.back().outcome != kPass || cut.back() == whole.at(cut.size() - 1)) << length;
    }
  }
}

TEST(GgmlTests, ATimedCaseIsNotAPass) {
  const auto tests = read_ggml_tests("  ADD(type=f32):   8190 runs -     3.26 us/run -  48 kB/run - 14.04 GB/s\n");
  ASSERT_THAT(outcomes(tests), ElementsAre(kSkipped));
}

TEST(GgmlTests, CasesBecomeOursWhereAnIdCanExpressThem) {
  const auto ours = [](const char* op, const char* params) { return equivalent_case({"", op, params}); };
  EXPECT_EQ(ours("ADD", "type=f32,ne=[10,5,1,1],nr=[2,1,3,1],nf=1"), "add/type=f32/a=20x5x3/b=10x5");
  EXPECT_EQ(ours("MUL_MAT", "type_a=f16,type_b=f32,m=16,n=2,k=256,bs=[3,2],nr=[1,1],per=[0,1,2,3]"),
            "matmul/a=f16/b=f32/m=16/n=2/k=256/batch=6");
  EXPECT_EQ(ours("MUL_MAT", "type_a=q4_K,type_b=f32,m=16,n=9,k=256,bs=[1,1],nr=[1,1],per=[0,1,2,3]"),
            "matmul/a=q4_K/b=f32/m=16/n=9/k=256");
  EXPECT_EQ(ours("MUL_MAT_ID", "type_a=q8_0,type_b=f32,n_mats=8,n_used=2,b=1,m=512,n=17,k=256"),
            "matmul_id/a=q8_0/b=f32/m=512/n=17/k=256/experts=8/used=2/broadcast=1");
  EXPECT_EQ(
      ours("IM2COL", "dst_type=f16,ne_input=[30,8,1,1],ne_kernel=[3,8,9,1],s0=2,s1=0,p0=1,p1=0,d0=1,d1=0,is_2D=0"),
      "im2col/dst=f16/in=30x1x8x1/k=3x1/s=2x1/p=1x0/d=1");
  EXPECT_EQ(
      ours("IM2COL_3D",
           "dst_type=f32,ne_input=[8,8,8,6],ne_kernel=[3,3,3,1],IC=3,s0=1,s1=1,s2=1,p0=0,p1=0,p2=0,d0=1,d1=1,d2=1"),
      "im2col3d/dst=f32/in=8x8x8x3x2/k=3x3x3/s=1/p=0/d=1");
  EXPECT_EQ(ours("MUL_MAT", "type_a=f16,type_b=f32,m=16,n=2,k=256,bs=[1,1],nr=[1,1],per=[0,2,1,3]"), std::nullopt);
  EXPECT_EQ(ours("ADD", "type=q4_0,n=256,m=16,r=4"), std::nullopt);
  EXPECT_EQ(ours("TANH", "type=f32"), std::nullopt);
}

TEST(GgmlTests, AttentionNormsAndConvolutionsBecomeOursOnlyWithoutExtras) {
  const auto ours = [](const char* op, const std::string& params) { return equivalent_case({"", op, params}); };
  const std::string attention =
      "hsk=64,hsv=64,nh=4,nr23=[4,3],kv=113,nb=35,mask=1,sinks=0,max_bias=0.000000,logit_softcap=0.000000,prec=f32,"
      "type_K=f16,type_V=f16,permute=[0,1,2,3]";
  EXPECT_EQ(ours("FLASH_ATTN_EXT", attention), "attention/d=64/heads=16/kv_heads=4/n=35/kv=113/mask=bias/batch=3");
  for (const char* other : {",hsv=128", ",sinks=1", ",max_bias=8.000000", ",logit_softcap=10.000000", ",type_K=q8_0"}) {
    EXPECT_EQ(ours("FLASH_ATTN_EXT", attention + other), std::nullopt) << other;
  }
  EXPECT_EQ(ours("SOFT_MAX", "type=f32,ne=[1023,15,1,1],mask=0,nr23=[1,1],scale=1.000000"), "softmax/a=1023x15");
  EXPECT_EQ(ours("SOFT_MAX", "type=f32,ne=[1023,15,1,1],mask=1,nr23=[1,1],scale=1.000000"), std::nullopt);
  EXPECT_EQ(ours("RMS_NORM", "type=f32,ne=[64,5,4,3],v=0,eps=0.000001"), "rms_norm/a=64x5x4x3");
  EXPECT_EQ(ours("RMS_NORM", "type=f32,ne=[64,5,4,3],v=0,eps=0.100000"), std::nullopt);
  EXPECT_EQ(ours("CONV_2D",
                 "ne_input=[141,133,25,2],ne_kernel=[2,3,25,12],type_kernel=f16,stride0=1,stride1=5,padding0=5,"
                 "padding1=2,dilation0=2,dilation1=2,cwhn=0"),
            "conv2d/w=f16/filters=12/in=141x133x25x2/k=2x3/s=1x5/p=5x2/d=2");
}

TEST(Readers, FilesAsPeopleBringThemReadTheSame) {
  for (const auto& [name, content] : report_fixtures()) {
    const std::string text(content);
    const std::vector<LoggedDevice> clean = log_of(text).devices;
    const std::map<std::string, std::string> forms{
        {"BOM", "\xef\xbb\xbf" + text},
        {"PowerShell", as_utf16(replaced(text, "\n", "\r\n"), false)},
        {"UTF-16BE", as_utf16(text, true)},
        {"colour", replaced(text, "\n", "\x1b[0m\n\x1b[1;32m")},
        {"warnings", "WARNING: [Loader Message] Code 0 : terminator_CreateInstance failed\n" + text},
        {"fence", "It fails:\n```text\n" + text + "```\nAny idea?\n"},
        {"quoted", "> " + replaced(text, "\n", "\n> ")},
        {"spaces", replaced(text, "\t", "    ")},
        {"web page", replaced(text, "\t", "\xc2\xa0 ")},
        {"no indentation", replaced(text, "\t", "")},
        {"CI log", replaced("\n" + text, "\n", "\n2027-01-01T09:30:00.1234567Z ")}};
    for (const auto& [form, bytes] : forms) {
      EXPECT_EQ(log_of(bytes).devices, clean) << name << " as " << form;
    }
  }
}

TEST(Readers, RefusalsSayWhy) {
  expect_refusal(" \n", "empty");
  expect_refusal("hello", "no device found");
  expect_refusal(R"({"a": 1})", "it is JSON, but not");
  expect_refusal(fixture("gpuinfo.json").substr(0, 500), "malformed JSON");
  expect_refusal(R"({"profiles": {"P": {"label": "Roadmap"}}, "capabilities": {}})", "requirements");
  expect_refusal(std::string("\x1f\x8b\0", 3), "not text");
  expect_refusal(std::string("\xff\xfe\0\xd8", 4), "not valid UTF-16");
}

TEST(Readers, InputPastALimitIsRefused) {
  expect_refusal(std::string(kMaxReportBytes + 1, '\n'), "limit of 32 MiB");
  expect_refusal("\n" + std::string(kMaxLineBytes + 1, 'x'), "line 2");
  expect_refusal("{\"a\":" + std::string(100'000, '[') + "}", "nests deeper");
  expect_refusal(join(std::vector<std::string>(kMaxReportDevices + 1, "deviceName = X"), "\n"), "256 devices");
  expect_refusal(join(std::vector<std::string_view>(kMaxGgmlTests + 1, "A(a=):OK"), "\n"), "200000 cases");
  expect_refusal("deviceName = " + std::string(2000, 'x'), "longer than the limit");
}

TEST(Decode, EveryKindOfLineEndBecomesOneNewline) { EXPECT_EQ(decode_text("a\r\nb\rc\r\r\nd\n\n"), "a\nb\nc\nd\n\n"); }

void mutate(std::string& text, const std::vector<std::string>& donors, std::mt19937& random) {
  static const std::vector<std::string> kTokens{"\n",
                                                "=",
                                                ":",
                                                "(",
                                                ")",
                                                "):",
                                                "[",
                                                "]",
                                                "{",
                                                "}",
                                                "\"",
                                                ",",
                                                "|",
                                                ".",
                                                "-1",
                                                "0x",
                                                "null",
                                                "[]",
                                                "{}",
                                                "\x1b[",
                                                "\xff",
                                                "count = 99999999999",
                                                "18446744073709551616",
                                                "1e999",
                                                "GPU0:\n",
                                                "IC=0,",
                                                "None\n"};
  const std::size_t at = random() % (text.size() + 1);
  const std::string& donor = donors[random() % donors.size()];
  switch (random() % 5) {
    case 0:
      text.erase(at, random() % 40);
      break;
    case 1:
      text.insert(at, kTokens[random() % kTokens.size()]);
      break;
    case 2:
      text.insert(at, donor, random() % donor.size(), random() % 200);
      break;
    case 3:
      text.replace(at, 1, 1, static_cast<char>(random()));
      break;
    default:  // A value of another kind, which leaves JSON well-formed more often.
      if (const std::size_t value = text.find(": ", at); value != std::string::npos) {
        text.replace(value + 2, text.find_first_of(",}\n", value) - value - 2, kTokens[14 + random() % 5]);
      }
  }
}

// Set VKVET_FUZZ_RUNS for a longer run, best under the sanitizers.
TEST(Readers, MutatedFilesAreReadOrRefused) {
  const char* wanted = std::getenv("VKVET_FUZZ_RUNS");
  const int runs = wanted != nullptr ? std::stoi(wanted) : 3000;
  std::vector<std::string> seeds;
  for (const auto& [name, content] : report_fixtures()) {
    seeds.emplace_back(content);
  }
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int refused = 0;
  for (int run = 0; run < runs; ++run) {
    std::string text = seeds[random() % seeds.size()];
    for (auto changes = 1 + random() % 6; changes > 0; --changes) {
      mutate(text, seeds, random);
    }
    try {
      Input input;
      add_bytes(input, text);
      ASSERT_FALSE(devices_in(input, {}).empty()) << text;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, runs / 20);
  EXPECT_LT(refused, runs / 2);
}

}  // namespace
}  // namespace vkvet
