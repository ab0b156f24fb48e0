#include "quirks/model/privacy.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/core/controls.hpp"
#include "base/core/strings.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

Device device_of(std::string_view driver) { return {.name = "A GPU", .driver_id = driver_id_named(driver)}; }

TEST(DocumentedSetup, KeepsVariablesByTheirWholeNameAndDriver) {
  const vkvet::Setup given{{"INTEL_DEBUG", "nocompact,spill_fs"},
                           {"INTEL_API_KEY", "hunter2"},
                           {"INTEL_DEBUG_KEY", "hunter2"},
                           {"INTEL_LICENSE_FILE", "/home/ada/licence"},
                           {"INTEL_SHADER_BIN_DUMP_PATH", "/home/ada/dumps"},
                           {"DEBUG", "1"},
                           {"ANV_DEBUG", ""},
                           {"RADV_DEBUG", "nocache"}};
  EXPECT_EQ(documented_setup(device_of("anv"), given), (vkvet::Setup{{"INTEL_DEBUG", "nocompact,spill_fs"}}));
  EXPECT_EQ(documented_setup({.name = "An unknown GPU"}, given), vkvet::Setup());
}

TEST(DocumentedSetup, WithholdsPathsAndStillTellsTheSetupApart) {
  const vkvet::Setup given{{"INTEL_SHADER_ASM_READ_PATH", "adas-shaders"},
                           {"INTEL_MEASURE", "file=/home/ada/times.csv"},
                           {"layers", "/home/ada/layer.json,VK_LAYER_KHRONOS_validation,*vkvet*,*dump,ada"}};
  const vkvet::Setup kept{{"INTEL_SHADER_ASM_READ_PATH", "withheld"},
                          {"INTEL_MEASURE", "withheld"},
                          {"layers", "*dump,VK_LAYER_KHRONOS_validation,withheld"}};
  EXPECT_EQ(documented_setup(device_of("anv"), given), kept);
  EXPECT_EQ(documented_setup(device_of("anv"), kept), kept);
}

TEST(WithoutFolders, CutsPathsAndLeavesCaseIds) {
  EXPECT_EQ(without_folders("/home/ada/mesa/nir.c:12: in matmul/a=f16/b=f32"), ".../nir.c:12: in matmul/a=f16/b=f32");
  EXPECT_EQ(without_folders("HOME=/home/ada, ~/models/a.gguf"), "HOME=..., .../a.gguf");
  EXPECT_EQ(without_folders("cannot open '/mnt/Ada Lovelace/a.gguf' here"), "cannot open '.../a.gguf' here");
  EXPECT_EQ(without_folders(R"(at C:\Users\ada\a.dll)"), R"(at C:...\a.dll)");
  EXPECT_EQ(without_folders("../src/nir/nir.c, 1/2"), "../src/nir/nir.c, 1/2");
}

TEST(WithoutFolders, ChangesNothingTheSecondTime) {
  constexpr std::array kPieces{"/", "/", "\\", "home", "ada", "~", " ", "'", "\"", "\n", ":", "...", "/home/"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same texts every time.
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    while (random() % 14 != 0) {
      text += kPieces.at(random() % kPieces.size());
    }
    const std::string once = without_folders(text);
    ASSERT_EQ(without_folders(once), once) << text;
  }
}

TEST(Scrubbing, AppliesToEveryRunThatIsRead) {
  const vkvet::Run run{.id = "old",
                       .device = device_of("anv"),
                       .setup = {{"INTEL_API_KEY", "ada"}},
                       .notes = {{"implicit_layers", "/home/ada/layer"}},
                       .results = {{.detail = "in /home/ada/a.c", .log = "in /home/ada/b.c"}}};
  const Json document = runs_document({&run, 1});
  for (const auto& read : {read_runs_document(document), parse_runs_document(dump_json(document))}) {
    EXPECT_EQ(read.at(0).id, "old");
    EXPECT_EQ(dump_json(runs_document(read)).find("ada"), std::string::npos);
  }
}

TEST(Printable, ReplacesWhatActsOnADisplay) {
  // NOLINTBEGIN(misc-misleading-bidirectional): they are the subject.
  EXPECT_EQ(printable("a\x1b[0m\u009b1m\u202eb\u2066c\u2028\n"), "a [0m 1m b c  ");
  EXPECT_EQ(printable("Arc\u2122 \u00e9 \U0001f600"), "Arc\u2122 \u00e9 \U0001f600");
  EXPECT_EQ(printable("\x9b, \xc0\x9b, \xe2\x80"), "\ufffd, \ufffd\ufffd, \ufffd\ufffd");
  EXPECT_EQ(printable_lines("a\r\n\tb\u009b"), "a \n\tb ");
  const Json json = "a\u009b\u202e\n";
  // NOLINTEND(misc-misleading-bidirectional)
  EXPECT_EQ(dump_json(json), R"("a\u009b\u202e\n")");
  EXPECT_EQ(parse_json(dump_json(json)), json);
}

}  // namespace
}  // namespace vkvet
