// A worker that dies while it compiles for later jobs must not cost the present one its pass.

#include <cstdlib>

#include "compute/kernels/catalog.hpp"
#include "probe/supervision/notes.hpp"
#include "probe/supervision/worker.hpp"
#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

// Drives a worker from this process, on lavapipe posing as a discrete GPU.
class BackgroundCompiling : public ProbeTest {
 protected:
  static constexpr std::array kLayerVariables{"VK_ADD_IMPLICIT_LAYER_PATH", "VK_LOADER_LAYERS_ALLOW"};

  void TearDown() override { std::ranges::for_each(kLayerVariables, unsetenv); }

  // Has both results compiled in the background, and then runs the first.
  Result run_beside(const Json& fault) {
    inject(fault, {{"identity", {{"type", 2}}}});
    for (const char* name : kLayerVariables) {
      setenv(name, sandbox.environment.at(name).c_str(), 1);
    }
    const LocalDevice device = find_devices({.drivers = {sandbox.environment.at("VK_DRIVER_FILES")}}).devices.at(0);
    std::vector<Result> planned;
    for (const std::string& id : {kAdd, kProduct}) {
      planned.push_back(planned_results(ResultId::parse(id).case_id, device.capabilities).front());
    }
    Worker worker(device);
    worker.compile_ahead({.in_background = true}, planned);
    Result result =
        worker.run({.case_id = planned[0].case_id, .variant = planned[0].variant, .timing_s = 0}, planned[0]);
    notes = worker.notes();
    return result;
  }

  std::map<std::string, std::string> notes;
};

TEST_F(BackgroundCompiling, ACrashThatDoesNotRecurAloneIsANoteAndNoFailure) {
  const Result result = run_beside({{"at", "vkCreateComputePipelines"}, {"nth", 1}, {"do", "abort"}});
  EXPECT_EQ(result.outcome, Outcome::kPass);
  EXPECT_THAT(notes[kCompileAheadNote], testing::HasSubstr("simulated assertion"));
}

TEST_F(BackgroundCompiling, ACrashThatRecursAloneCounts) {
  EXPECT_EQ(run_beside({{"at", "vkCreateComputePipelines"}, {"do", "abort"}}).outcome, Outcome::kCrash);
}

TEST_F(BackgroundCompiling, ARefusedShaderIsReportedByTheJobThatNeedsIt) {
  EXPECT_EQ(run_beside({{"at", "vkCreateComputePipelines"}, {"do", "error"}}).outcome, Outcome::kCompileError);
}

}  // namespace
}  // namespace vkvet
