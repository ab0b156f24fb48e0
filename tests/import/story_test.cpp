// What `explain` reads from the prose of a report: the symptom, the GPU and the program. The inputs are written for
// these tests.

#include "tests/import/answer_fixture.hpp"

namespace vkvet {
namespace {

using enum Symptom;

std::optional<Symptom> symptom_of(const std::string& text) {
  const Explanation found = explained(text);
  const std::vector<ShownFailure>& failures = found.devices.at(found.answer.device).failures;
  return failures.empty() ? std::nullopt : std::optional(failures.front().error.symptom);
}

TEST(Story, TheSymptomIsReadFromTheAuthorsWords) {
  for (const auto& [story, symptom] : std::vector<std::pair<std::string, Symptom>>{
           {"The replies of one model become malformed", kWrong},
           {"Generation drops from 40 t/s to 11 t/s", kSlow},
           {"Some operations seem to fall back to the CPU", kSlow},
           {"The whole model falls back to the CPU", kNoDevice},
           {"Only one GPU is found out of three", kWrongGpu},
           {"My GPU is not used\nIt can only use the integrated one.", kWrongGpu},
           {"Vulkan cannot be disabled\nIt makes the program slower.", kWrongGpu},
           {"A low generation rate\nAt first it said: error loading model: read error", kSlow},
           {"The memory never returns to idle\nIt never completes its way down.", kUnclear},
           {"VRAM leak with each request", kLeak},
           {"It fills system memory instead of the dedicated memory", kMemoryMisused},
           {"A new model fails to load", kLoadFailure},
           {"Crash after ten prompts\nThe kernel tells of a GPU reset.", kDeviceLost},
           {"It does not crash, it freezes", kHang},
           {"500 Error with large images\nWithout that option the accuracy drops.", kCrash},
           {"Help\nit still crashes when called through:", kCrash},
           {"It crashes\nWe never get a device lost error.", kCrash},
           {"Odd behaviour\n### Expected behavior\nA crash at worst.\n### What happened?\nIt is slow.", kSlow},
           {"Help\nWith ROCm it prints garbage.\nVulkan is sluggish.", kSlow},
           {"It is slow now\nSegmentation fault", kSlow},
           {"It is slow\nAt first it said: error loading model: read error", kSlow},
           {"Unusable\nIt runs with the CPU, but slow, and with Vulkan it freezes.", kHang},
           {"I cannot get a picture out of it", kUnclear},
       }) {
    EXPECT_EQ(symptom_of(concat(story, "\n", banner(kNvidia))), symptom) << story;
  }
}

TEST(Story, LogsAndSystemReportsComplainOfNothing) {
  for (const std::string_view text : {
           "warning: failed to mlock a buffer: Cannot allocate memory\n",
           "ggml_vulkan: Failed to allocate pinned memory (Requested buffer size exceeds a limit)\n",
           "VK_LAYER_LUNARG_crash_diagnostic (a tool for a crash or a hang)\n",
           "- Not using system message. To change it, set a different value.\nA slow turtle went for a walk.\n",
           "Jan 02 10:00:00 host ollama[7]: time=2027-01-02 msg=\"entering low vram mode\"\n",
           "Processor Information:\nAVX512F:  Unsupported\n",
       }) {
    EXPECT_EQ(symptom_of(concat(banner(kNvidia), text)), std::nullopt) << text;
  }
}

TEST(Story, AToolsOwnSentencesAreNoTitle) {
  for (const std::string_view first : {"'DISPLAY' environment variable not set\n", "Testing 2 devices\n",
                                       "System:\nloaded: nvidia failed: nouveau\n", "It works, with no problems.\n"}) {
    EXPECT_EQ(symptom_of(concat(first, banner(kNvidia))), std::nullopt) << first;
  }
  EXPECT_EQ(symptom_of(banner(kNvidia) + "After that it prints gibberish.\n"), kWrong);
}

TEST(Story, TheExamplesInAnIssuesFormAreNotTheAuthorsMachine) {
  const Answer found =
      answer("It crashes\n- System (e.g. Windows, macOS): Ubuntu\n- Device (e.g. RTX 4090): RX 7600\n");
  EXPECT_THAT(found.description, AllOf(StartsWith("AMD Radeon RX 7600"), HasSubstr("linux")));
  EXPECT_EQ(found.others, "");
}

TEST(Story, AGpuThatWasReplacedIsNotTheOneInQuestion) {
  const Answer found = answer("It crashes\nI replaced my 2070 with a 4070 last week.\n");
  EXPECT_THAT(found.description, StartsWith("NVIDIA GeForce RTX 4070"));
  EXPECT_EQ(found.others, "");
}

TEST(Story, TheFormsHardwareOutweighsAGpuThatIsOnlyMentioned) {
  const Explanation found =
      explained("It crashes\nAs someone saw on an RTX 3060.\n### Hardware\nRX 6600\n### Models\n");
  ASSERT_EQ(found.devices.size(), 1);
  EXPECT_THAT(found.answer.description, HasSubstr("RX 6600"));
}

TEST(Story, AnIssuesFormTellsTheProgramBeforeAnyName) {
  EXPECT_THAT(answer("llama-server dies\n### What is the issue?\n" + kLost).next.text, HasSubstr("num_batch"));
  EXPECT_THAT(answer("LocalAI prints garbage\n" + banner(kNvidia)).next.text, Not(HasSubstr("-fa")));
  EXPECT_THAT(answer("GPT4All prints garbage on an RX 6600, Windows").next.text, Not(HasSubstr("GGML_VK")));
}

TEST(Story, AGpuThatIsSaidToWorkIsNotTheOneInQuestion) {
  EXPECT_THAT(answer("Garbage\nAn RTX 3060 works fine.\nMy RX 6600 does it.").description, HasSubstr("RX 6600"));
  EXPECT_THAT(answer("The iGPU is not found\nI have an RTX 3060 and a Radeon 780M.").description, HasSubstr("780M"));
}

TEST(Story, AComplaintIsNeverAnsweredAsIfNothingWereWrong) {
  EXPECT_THAT(answer("The app cannot find my GPU, an Arc B580").next.text, HasSubstr("vulkaninfo --summary"));
  EXPECT_THAT(answer("Some problem with an RX 7600").problem, HasSubstr("does not work"));
  EXPECT_THAT(answer("wgpu\nIn Device::create_compute_pipeline\nParent device is lost").problem,
              HasSubstr("did not compile"));
}

TEST(Story, AComplaintCountsUnlessItIsAGuessOrAboutTheCpu) {
  EXPECT_THAT(answer("RX 580 is probably not using gpu: it is slow").problem, HasSubstr("slow"));
  EXPECT_THAT(answer("RX 580\nThe CPU backend hangs. Vulkan gives inaccurate results").problem, HasSubstr("wrong"));
  EXPECT_THAT(answer("ncnn 在 Mali-G77 上结果不正确").problem, HasSubstr("wrong"));
}

}  // namespace
}  // namespace vkvet
