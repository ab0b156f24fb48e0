// examples/own_kernels, built from the installed files as its comment says.

#include "tests/cases/case_fixture.hpp"

namespace vkvet {
namespace {
namespace fs = std::filesystem;

using testing::HasSubstr;
using testing::Not;

using Example = CaseTest;

TEST_F(Example, ProbesItsShadersOnceAndPicksTheOneThatWasFasterAtEachSize) {
  const fs::path prefix = sandbox.path("installed");
  ASSERT_EQ(sandbox.run({CMAKE_COMMAND, "--install", install_folder(), "--component", "lookup", "--prefix", prefix})
                .exit_code,
            0);
  const fs::path toolchain = fs::path(VULKAN_INCLUDE).parent_path();
  // This vkvet also leaves the run where the test can read its times.
  const fs::path wrapper =
      sandbox.write("bin/vkvet", formatted("#!/bin/sh\nexec {}/bin/vkvet \"$@\" --suite quick --output {}\n",
                                           install_folder().string(), sandbox.path("runs.json").string()));
  fs::permissions(wrapper, fs::perms::owner_all);
  sandbox.environment["PATH"] = concat(wrapper.parent_path().string(), ":", std::getenv("PATH"));
  sandbox.environment["PKG_CONFIG_PATH"] =
      concat((prefix / "lib/pkgconfig").string(), ":", (toolchain / "lib/pkgconfig").string());
  const std::string enter = "cd installed/share/vkvet/own_kernels && ";
  const Finished built =
      sandbox.run({"sh", "-ec",
                   formatted(R"({}for shader in row_sums/*.comp; do {} "$shader" -o "${{shader%.comp}}.spv"; done
                    {} -std=c99 -Wall -Werror own_kernels.c $(pkg-config --cflags --libs vkvet vulkan) -o own_kernels \
                      -Wl,-rpath,{}/lib -Wl,-rpath,{}/lib)",
                             enter, GLSLC, C_COMPILER, prefix.string(), toolchain.string())});
  ASSERT_EQ(built.exit_code, 0) << built.err;

  const Finished first = sandbox.run({"sh", "-c", enter + "./own_kernels"});
  ASSERT_THAT(first.err, HasSubstr("10 pass")) << first.err;
  std::map<std::string, Result> fastest;
  for (const vkvet::Run& run : read_runs_document(parse_json(text_of(sandbox.path("runs.json"))))) {
    for (const Result& result : run.results) {
      Result& best = fastest.try_emplace(result.case_id, result).first->second;
      best = result.median_us() < best.median_us() ? result : best;
    }
  }
  ASSERT_EQ(fastest.size(), 5);
  for (const auto& [id, best] : fastest) {
    EXPECT_THAT(first.out,
                HasSubstr(formatted("{:6} rows of {:5}: {} (allow)", best.shape->m, best.shape->k, best.variant)));
  }
  EXPECT_THAT(first.out, testing::ContainsRegex("8 rows of 10000: [a-z_]+ .allow"));
  EXPECT_THAT(first.out, testing::ContainsRegex("64 rows of 65536: [a-z_]+ .unknown"));

  const Finished second = sandbox.run({"sh", "-c", enter + "./own_kernels"});
  EXPECT_EQ(second.out, first.out);
  EXPECT_THAT(second.err, Not(HasSubstr("Probing")));
}

}  // namespace
}  // namespace vkvet
