// What `explain` makes of a report that no rule explains. The inputs are written for these tests.

#include "tests/import/answer_fixture.hpp"

namespace vkvet {
namespace {

using enum Symptom;

std::optional<Symptom> symptom_of(const std::string& text) {
  const Explanation found = explained(text);
  const std::vector<ShownFailure>& failures = found.devices.at(found.answer.device).failures;
  return failures.empty() ? std::nullopt : std::optional(failures.front().error.symptom);
}

TEST(Triage, TheSymptomIsReadFromTheAuthorsWords) {
  for (const auto& [story, symptom] : std::vector<std::pair<std::string, Symptom>>{
           {"The replies of one model become malformed", kWrong},
           {"Generation drops from 40 t/s to 11 t/s", kSlow},
           {"Some operations seem to fall back to the CPU", kSlow},
           {"The whole model falls back to the CPU", kNoDevice},
           {"Only one GPU is found out of three", kWrongGpu},
           {"My GPU is not used\nIt can only use the integrated one.", kWrongGpu},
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

TEST(Triage, LogsAndSystemReportsComplainOfNothing) {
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

TEST(Triage, AToolsOwnSentencesAreNoTitle) {
  for (const std::string_view first : {"'DISPLAY' environment variable not set\n", "Testing 2 devices\n",
                                       "System:\nloaded: nvidia failed: nouveau\n", "It works, with no problems.\n"}) {
    EXPECT_EQ(symptom_of(concat(first, banner(kNvidia))), std::nullopt) << first;
  }
  EXPECT_EQ(symptom_of(banner(kNvidia) + "After that it prints gibberish.\n"), kWrong);
}

TEST(Triage, ALogThatNamesNoDeviceAndNoErrorGetsARequestForBoth) {
  const Answer found = answer("srv  load_model: loading model 'tiny.gguf'\n");
  EXPECT_THAT(found.problem, HasSubstr("no error"));
  EXPECT_THAT(found.next.text, HasSubstr("keep all that it prints"));
  EXPECT_THAT(found.request, HasSubstr("vulkaninfo"));
}

TEST(Triage, TheCircumstancesChooseTheStep) {
  for (const auto& [story, step] : std::vector<std::pair<std::string, std::string>>{
           {"llama-cli finds no GPU\nThe card is not detected in my Docker image.", "inside that very container"},
           {"The GPU is not detected under WSL2", "Windows build"},
           {"llama-cli crashes at startup", "VK_LOADER_LAYERS_DISABLE"},
           {"llama-cli crashes on exit", "before it exits"},
           {"llama-cli crashes with long prompts", "-ub 128"},
           {"llama-cli crashes\nA smaller model works.", "a lower -ngl"},
           {"llama-cli crashes when two threads decode at once", "behind a lock"},
           {"llama-cli crashes\n#0 0x7f in libvulkan_radeon.so", "another release of the driver"},
           {"llama-cli hangs\nOther models work.", "another quantisation"},
           {"llama-cli prints garbage\nIt also happens on the CPU.", "fails without Vulkan"},
           {"llama-cli is slow, at 100% CPU", "GGML_SCHED_DEBUG=2"},
           {"llama-cli is slow once the model is evicted", "GGML_VK_ENABLE_MEMORY_PRIORITY=1"},
           {"llama-cli crashes\nPassing --some-option 0 resolves the crash.", "own cure"},
           {"llama-cli crashes\nWARNING: lavapipe is not a conformant vulkan implementation", "Vulkan driver"},
           {"llama-cli gets slower over time", "memory and clocks"},
           {"llama-cli does not work", "--device none"},
           {"llama-cli exited with code 3221225781", "Install that library"},
           {"llama-cli prints garbage\nversion: 4100 (abcdef1)", "Build 4100 is old"},
           {"llama-cli prints garbage after a context shift", "--no-context-shift"},
           {"llama-cli: regression with flash attention, which prints garbage", "or avoid that code (-fa off)"},
           {"error loading model: vk::PhysicalDevice::createDevice: ErrorDeviceLost", "vkcube"},
       }) {
    EXPECT_THAT(answer(story + "\nRX 7600, Ubuntu").next.text, HasSubstr(step)) << story;
  }
}

TEST(Triage, TheAuthorsOwnFindingsAreQuotedAndPutToTheTest) {
  const std::string hang = "llama-server hangs with a draft model\nRX 7600, Ubuntu\n";
  const Answer traced =
      answer(hang + "### Root cause\nThe slot restores one checkpoint again and again. It never ends.\n");
  EXPECT_EQ(traced.cause->confidence, Confidence::kPossible);
  EXPECT_THAT(traced.cause->text, HasSubstr("The slot restores one checkpoint again and again.\""));
  EXPECT_THAT(traced.next.text, AllOf(StartsWith("Test that finding"), HasSubstr("no draft model")));
  EXPECT_THAT(answer(hang + "### Root cause\nI have no idea what could be behind it.\n").next.text,
              Not(HasSubstr("finding")));

  const std::string crash = "llama-server crashes\nRX 7600, Ubuntu\n### Workaround\n";
  EXPECT_THAT(answer(crash + "Pass --some-option 0 when starting it.\n").next.text, HasSubstr("--some-option 0"));
  EXPECT_THAT(answer(crash + "Switching to the CPU build fixes it.\n").next.text, Not(HasSubstr("own cure")));
}

TEST(Triage, TheEvidenceThatAReportLacksComesBeforeAGuess) {
  const std::string crash = "llama-cli crashes with long prompts\nRX 7600, ";
  EXPECT_THAT(answer(crash + "Ubuntu").next.text, StartsWith("Get a backtrace (gdb"));
  EXPECT_THAT(answer(crash + "Windows 11").next.text, StartsWith("Get the faulting module"));
  EXPECT_THAT(answer(crash + "Ubuntu\n#0  0x7f in main ()").next.text, StartsWith("Submit less work"));
  EXPECT_THAT(answer("llama-cli does not work\nOn the CPU it is fine.").next.text, Not(HasSubstr("--device none")));
}

TEST(Triage, WithOnlyASoftwareDeviceTheGpuLacksItsDriver) {
  const Answer found = answer("waifu2x hangs on a Tesla P4\n[0 llvmpipe (LLVM 15.0.7, 256 bits)]  queueC=0[1]\n");
  EXPECT_THAT(found.description, StartsWith("NVIDIA Tesla P4"));
  EXPECT_THAT(found.cause->text, HasSubstr("only a software device"));
  EXPECT_THAT(found.next.text, StartsWith("Install the GPU's Vulkan driver"));
}

TEST(Triage, AGpuThatOllamaLeavesOutMattersOnlyIfItHasNoOther) {
  const std::string dropped = "msg=\"dropping integrated GPU\" name=Vulkan0 description=\"AMD Radeon 780M\"\n";
  EXPECT_THAT(answer(dropped).next.text, StartsWith("Set OLLAMA_IGPU_ENABLE=1"));
  EXPECT_THAT(answer(dropped + banner(kNvidia, "none", 1)).problem, HasSubstr("no error"));
}

TEST(Triage, ADeviceThatIsLostWhileLoadingHasMetNoWatchdog) {
  const Answer found = answer(banner(kRadv) + "error loading model: vk::Queue::submit: ErrorDeviceLost\n");
  EXPECT_EQ(found.cause->rule, "");
  EXPECT_THAT(found.next.text, HasSubstr("a lower -ngl"));
}

TEST(Triage, ADeviceThatIsLostInSmallSubmissionsHasAShaderThatHangs) {
  const std::string log = banner(kRadv) + kLost;
  const Answer stays = answer("A reset\nWith GGML_VK_MAX_NODES_PER_SUBMIT=1 it stops at a concat.\n" + log);
  EXPECT_THAT(stays.cause->text, HasSubstr("One shader hangs"));
  const Answer goes = answer("A reset\nWith GGML_VK_MAX_NODES_PER_SUBMIT=1 it works.\n" + log);
  EXPECT_THAT(goes.cause->text, HasSubstr("watchdog"));
}

TEST(Triage, TheExamplesInAnIssuesFormAreNotTheAuthorsMachine) {
  const Answer found =
      answer("It crashes\n- System (e.g. Windows, macOS): Ubuntu\n- Device (e.g. RTX 4090): RX 7600\n");
  EXPECT_THAT(found.description, AllOf(StartsWith("AMD Radeon RX 7600"), HasSubstr("linux")));
  EXPECT_EQ(found.others, "");
}

TEST(Triage, APageFaultIsNoTimeout) {
  const Answer found = answer(banner(kRadv) + kLost + "amdgpu 0000:03:00.0: amdgpu: [gfxhub] page fault (src_id:0)\n");
  EXPECT_THAT(found.cause->text, HasSubstr("no timeout"));
  EXPECT_THAT(found.next.text, Not(HasSubstr("less work")));
}

TEST(Triage, APathIsBlamedOnlyWhileTheReportTiesTheFaultToIt) {
  const std::string device = banner(kNvidia, "KHR_coopmat");
  EXPECT_THAT(answer("Garbage with flash attention\n" + device).next.text, HasSubstr("Avoid it for now (-fa off)"));
  const Answer known = answer("Garbage\nSetting GGML_VK_DISABLE_COOPMAT=1 fixes it.\n" + device);
  EXPECT_THAT(known.cause->text, HasSubstr("cooperative matrices"));
  EXPECT_THAT(known.next.text, HasSubstr("Avoid it for now (GGML_VK_DISABLE_COOPMAT=1)"));
  const Answer cleared = answer("Garbage with flash attention\nIt is the same with -fa 0.\n" + device);
  EXPECT_THAT(cleared.cause->text, Not(HasSubstr("flash attention")));
  EXPECT_THAT(cleared.next.text, Not(HasSubstr("-fa")));
}

TEST(Triage, WhatTheTitleNamesFirstIsBlamedBeforeAnyGuessAtARule) {
  const Answer found = answer("Garbage with a quantized V cache, and MTP crashes\n" + banner(kAmdWindows));
  EXPECT_THAT(found.cause->text, HasSubstr("a quantised KV cache"));
  EXPECT_EQ(found.cause->rule, "");
  EXPECT_THAT(answer("Garbage with --new-option\n" + banner(kNvidia)).next.text, HasSubstr("(without --new-option)"));
}

TEST(Triage, ABlamedPathIsNeitherOneThatIsOffNorTurnedOffForAnotherGpu) {
  EXPECT_THAT(answer("Garbage with coopmat\n" + banner(kNvidia)).next.text, Not(HasSubstr("COOPMAT")));
  EXPECT_THAT(answer("Garbage on RX 6800 with int dot\n" + banner(kRadv) + banner(kNvidia, "none", 1)).next.text,
              HasSubstr("INTEGER_DOT_PRODUCT=1, in a run on this GPU alone"));
}

TEST(Triage, TheFormsHardwareOutweighsAGpuThatIsOnlyMentioned) {
  const Explanation found =
      explained("It crashes\nAs someone saw on an RTX 3060.\n### Hardware\nRX 6600\n### Models\n");
  ASSERT_EQ(found.devices.size(), 1);
  EXPECT_THAT(found.answer.description, HasSubstr("RX 6600"));
}

TEST(Triage, NoSwitchIsGivenForAFeatureThatTheBannersVersionLacks) {
  const Answer found =
      answer("Garbage\nVulkan0: NVIDIA GeForce RTX 3070 (NVIDIA) | uma: 0 | fp16: 1 | warp size: 32\n");
  EXPECT_THAT(found.next.text,
              AllOf(HasSubstr("DISABLE_F16"), Not(HasSubstr("COOPMAT")), Not(HasSubstr("INTEGER_DOT"))));
}

TEST(Triage, ARemedyLeavesOutWhatTheCommandHasAlready) {
  EXPECT_THAT(answer("sd-cli --vae-tiling runs out of memory").next.text,
              AllOf(HasSubstr("--diffusion-fa"), Not(HasSubstr("--vae-tiling"))));
}

TEST(Triage, AnIssuesFormTellsTheProgramBeforeAnyName) {
  EXPECT_THAT(answer("llama-server dies\n### What is the issue?\n" + kLost).next.text, HasSubstr("num_batch"));
  EXPECT_THAT(answer("LocalAI prints garbage\n" + banner(kNvidia)).next.text, Not(HasSubstr("-fa")));
  EXPECT_THAT(answer("GPT4All prints garbage on an RX 6600, Windows").next.text, Not(HasSubstr("GGML_VK")));
}

TEST(Triage, ARegressionIsBisectedUnlessTheReportHasDoneSo) {
  EXPECT_THAT(answer("Slower from b5000 to b5200\n" + banner(kNvidia)).next.text,
              AllOf(HasSubstr("Bisect"), HasSubstr("GGML_VK_PERF_LOGGER=1")));
  EXPECT_THAT(answer("Garbage\nb5000 works.\n### First Bad Commit\nb5001\n" + banner(kNvidia)).next.text,
              AllOf(Not(HasSubstr("Bisect")), HasSubstr("stay on b5000")));
  EXPECT_THAT(answer("Garbage since b5001\nReleases before b5001 work.\n" + banner(kNvidia)).next.text,
              Not(HasSubstr("stay on b5001")));
  for (const std::string_view aside :
       {"This is not a regression.", "It has never worked with b6000.", "I don't know the first bad commit.",
        "### First Bad Commit\nSince support was added in b5000.", "It may be related to #1234, bad since b5000."}) {
    EXPECT_THAT(answer(concat("Garbage\n", aside, "\n", banner(kNvidia))).cause->text, Not(HasSubstr("A change")));
  }
}

TEST(Triage, AGpuThatIsSaidToWorkIsNotTheOneInQuestion) {
  EXPECT_THAT(answer("Garbage\nAn RTX 3060 works fine.\nMy RX 6600 does it.").description, HasSubstr("RX 6600"));
  EXPECT_THAT(answer("The iGPU is not found\nI have an RTX 3060 and a Radeon 780M.").description, HasSubstr("780M"));
}

TEST(Triage, AComplaintIsNeverAnsweredAsIfNothingWereWrong) {
  EXPECT_THAT(answer("The app cannot find my GPU, an Arc B580").next.text, HasSubstr("vulkaninfo --summary"));
  EXPECT_THAT(answer("Some problem with an RX 7600").problem, HasSubstr("does not work"));
  EXPECT_THAT(answer("wgpu\nIn Device::create_compute_pipeline\nParent device is lost").problem,
              HasSubstr("did not compile"));
}

TEST(Triage, AnUnexplainedFaultOnLinuxGoesToTheVerbThatCanSeeIt) {
  EXPECT_EQ(answer("It prints gibberish.\n" + banner(kRadv)).next.command, "vkvet check -- PROGRAM");
  EXPECT_EQ(answer(banner(kRadv) + "Segmentation fault\n").next.command, "vkvet doctor -- PROGRAM");
  EXPECT_EQ(answer("It is slow.\n" + banner(kRadv)).next.command, "vkvet tune -- PROGRAM");
  EXPECT_EQ(answer(banner(kRadv) + kLost).next.command, "");
}

TEST(Triage, ElsewhereItListsThePathsThatHaveNotBeenTried) {
  const NextStep next =
      answer("Gibberish on Windows, even with GGML_VK_DISABLE_F16=1.\n" + banner(kNvidia, "KHR_coopmat")).next;
  EXPECT_THAT(next.text, AllOf(HasSubstr("-fa off"), HasSubstr("GGML_VK_DISABLE_COOPMAT=1"), Not(HasSubstr("F16")),
                               Not(HasSubstr("COOPMAT2"))));
  EXPECT_EQ(next.command, "");
}

TEST(Triage, AdviceIsInTheTermsOfTheProgram) {
  EXPECT_THAT(answer("ollama\n" + banner(kNvidia) + kLost).next.text,
              AllOf(HasSubstr("num_batch"), Not(HasSubstr("-ub"))));
  EXPECT_THAT(answer("sd-cli makes a black image on an RTX 3070").next.text, HasSubstr("--vae-on-cpu"));
  const Answer unused = answer("ollama does not use my GPU\n" + banner(kRadv));
  EXPECT_THAT(unused.cause->text, HasSubstr("Vulkan lists the GPU"));
  EXPECT_THAT(unused.next.text, AllOf(HasSubstr("OLLAMA_VULKAN=1"), Not(HasSubstr("Vulkan driver"))));
}

TEST(Triage, WhatUsedToWorkIsNotPutDownToAStandingQuirk) {
  const Answer program = answer("Gibberish since b8184.\n" + banner(kAmdWindows));
  EXPECT_EQ(program.cause->rule, "");
  EXPECT_THAT(program.next.text, HasSubstr("stay on the version that works"));
  EXPECT_THAT(answer("It crashes after updating the driver.\n" + banner(kNvidia)).next.text,
              HasSubstr("the driver's makers"));
  EXPECT_THAT(answer("After updating the driver it still crashes.\n" + banner(kNvidia)).next.text,
              Not(HasSubstr("the driver's makers")));
}

TEST(Triage, ALackOfMemoryOrALostDeviceThatIsNewIsPutDownToTheChange) {
  for (const std::string& error : {kLost, std::string("allocateMemory: ErrorOutOfDeviceMemory\n")}) {
    const Answer found = answer("No problems in b7667.\n" + banner(kRadv) + error);
    EXPECT_THAT(found.cause->text, HasSubstr("A change in the program"));
    EXPECT_THAT(found.next.text,
                AllOf(HasSubstr("stay on b7667"), HasSubstr(error == kLost ? "-ub" : "memory in use")));
  }
}

TEST(Triage, AComplaintCountsUnlessItIsAGuessOrAboutTheCpu) {
  EXPECT_THAT(answer("RX 580 is probably not using gpu: it is slow").problem, HasSubstr("slow"));
  EXPECT_THAT(answer("RX 580\nThe CPU backend hangs. Vulkan gives inaccurate results").problem, HasSubstr("wrong"));
  EXPECT_THAT(answer("ncnn 在 Mali-G77 上结果不正确").problem, HasSubstr("wrong"));
}

TEST(Triage, OnlyAnUpscalerIsToldOfItsOptions) {
  const std::string error = "-ncnn-vulkan on an RTX 3060: vkAllocateMemory failed -2";
  EXPECT_THAT(answer("waifu2x" + error).next.text, HasSubstr("-t 100"));
  EXPECT_THAT(answer("painter" + error).next.text, AllOf(HasSubstr("smaller image"), Not(HasSubstr("-t 100"))));
}

TEST(Triage, WithSeveralGpusInALogOneAloneIsTriedFirst) {
  EXPECT_THAT(answer("It is slow.\n" + banner(kNvidia) + banner(kRadv, "none", 1)).next.text,
              StartsWith("Give the program only one GPU"));
}

}  // namespace
}  // namespace vkvet
