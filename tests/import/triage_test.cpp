// What `explain` makes of a report that no rule explains. The inputs are written for these tests.

#include "tests/import/answer_fixture.hpp"

namespace vkvet {
namespace {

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

TEST(Triage, AnOldGpuMayLackVulkanExceptUnderMesa) {
  const std::string story = "My GPU is not detected\nRadeon HD 7850, ";
  EXPECT_THAT(answer(story + "Windows 10").cause->text, HasSubstr("so old"));
  EXPECT_THAT(answer(story + "Debian").cause->text, Not(HasSubstr("so old")));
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
