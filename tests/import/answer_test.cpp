// The first screen of `explain`. The inputs are written for these tests, in the shapes of public reports.

#include "base/core/error.hpp"
#include "tests/import/answer_fixture.hpp"

namespace vkvet {
namespace {

TEST(Answer, ALostDeviceUnderRadvIsPutDownToTheWatchdogAsFarAsTheKernelIsKnown) {
  const Answer unsure = answer(banner(kRadv) + kLost);
  EXPECT_THAT(unsure.quotation, HasSubstr("ErrorDeviceLost"));
  EXPECT_EQ(unsure.cause->rule, "amdgpu-short-watchdog");
  EXPECT_EQ(unsure.cause->confidence, Confidence::kPossible);
  EXPECT_THAT(unsure.next.text, AllOf(HasSubstr("-ub"), HasSubstr("amdgpu.lockup_timeout")));
  const std::string on_new_kernel = "Kernel: 7.1.2\n" + banner(kRadv) + kLost;
  EXPECT_EQ(answer(on_new_kernel).cause->confidence, Confidence::kPossible);
  EXPECT_EQ(answer("It needs a long prompt.\n" + on_new_kernel).cause->confidence, Confidence::kLikely);
  EXPECT_EQ(answer("Kernel: 6.8.0\n" + banner(kRadv) + kLost).cause->rule, "");
}

TEST(Answer, ABufferOverTheLimitGetsItsArithmeticAndWhatToLower) {
  const Answer found = answer(banner(kAmdWindows) +
                              "ggml_vulkan: Device memory allocation of size 2684354560 failed.\n"
                              "ggml_vulkan: Requested buffer size exceeds device memory allocation limit: "
                              "ErrorOutOfDeviceMemory\nSegmentation fault\n");
  EXPECT_THAT(found.cause->text,
              HasSubstr("2.5 GiB was asked for in one buffer, and this driver allows 2 GiB: it is 512 MiB"));
  EXPECT_EQ(found.cause->rule, "amd-buffers-to-2gib");
  EXPECT_THAT(found.next.text, HasSubstr("lower -ub"));
}

TEST(Answer, AFullGpuIsNotBlamedOnALimitAndAWarningIsNoError) {
  const Answer full = answer(banner(kAmdWindows) + "ggml_vulkan: Device memory allocation of size 1048576 failed.\n");
  EXPECT_THAT(full.cause->text, HasSubstr("Another 1 MiB did not fit"));
  EXPECT_EQ(full.cause->rule, "");
  const std::string warning =
      "ggml_vulkan: Failed to allocate pinned memory (allocateMemory: ErrorOutOfDeviceMemory)\n";
  EXPECT_THAT(answer(banner(kNvidia) + warning).problem, HasSubstr("no error"));
}

TEST(Answer, AnErrorGoesToTheGpuInUse) {
  const std::string two = banner(kNvidia) + banner(kRadv, "none", 1);
  const Explanation used =
      explained(two + "using device Vulkan1 (AMD Radeon RX 6800 (RADV NAVI21)) - 99 MiB free\n" + kLost);
  EXPECT_EQ(used.answer.device, 1);
  EXPECT_THAT(used.devices[0].failures, IsEmpty());
  EXPECT_EQ(answer(two + "amdgpu 0000:03:00.0: ring comp_1.0.1 timeout, signaled seq=1\n").device, 1);
  EXPECT_EQ(answer(two + kLost, {.device = "rx 6800"}).cause->rule, "amdgpu-short-watchdog");
}

TEST(Answer, AnErrorIsKeptWithTwoGpusOrNone) {
  const Answer two = answer(banner(kNvidia) + banner(kRadv, "none", 1) + kLost);
  EXPECT_THAT(two.problem, HasSubstr("device was lost"));
  EXPECT_THAT(two.others, HasSubstr("does not show which GPU failed"));
  const Answer none = answer(kLost);
  EXPECT_THAT(none.problem, HasSubstr("device was lost"));
  EXPECT_THAT(none.request, HasSubstr("vulkaninfo"));
}

TEST(Answer, AListOfFailingTestsGetsOurCaseAndARequestForTheDevice) {
  const Answer found = answer("Failing tests:\n  MUL_MAT(type_a=q4_0,type_b=f32,m=16,n=3,k=256,bs=[1,1],nr=[1,1])\n");
  EXPECT_EQ(found.case_id, "matmul/a=q4_0/b=f32/m=16/n=3/k=256");
  EXPECT_EQ(found.next.command, "vkvet probe --case matmul/a=q4_0/b=f32/m=16/n=3/k=256");
  EXPECT_THAT(found.request, HasSubstr("The GPU"));
}

TEST(Answer, TheCommandNamesTheDeviceAndRunsWhatMayResetIt) {
  const std::string test = "MUL_MAT(type_a=f16,type_b=f32,m=16,n=9,k=256,bs=[1,1]): ";
  EXPECT_EQ(answer(banner(kNvidia) + test + "FAIL\n").next.command,
            "vkvet probe --device 'NVIDIA GeForce RTX 3070' --case matmul/a=f16/b=f32/m=16/n=9/k=256");
  const Answer lost = answer(banner(kNvidia) + test + kLost);
  EXPECT_THAT(lost.next.command, HasSubstr(" --risky "));
  EXPECT_THAT(lost.next.text, HasSubstr("may reset the GPU"));
  EXPECT_THAT(answer(banner("X'; rm x (NVIDIA)") + test + "FAIL\n").next.command, HasSubstr(R"('X'\''; rm x')"));
}

TEST(Answer, NoSettingIsGivenAtAnotherGpusCostOrForAFeatureThatIsOff) {
  const std::string iris = "Intel(R) Iris(R) Xe Graphics (TGL GT2) (Intel open-source Mesa driver)";
  const Explanation laptop = explained(banner(kNvidia, "NV_coopmat2") + banner(iris, "none", 1, 1));
  EXPECT_THAT(laptop.ggml_env.settings, IsEmpty());
  EXPECT_THAT(explanation_text(laptop, Detail::kAll), Not(HasSubstr("GGML_VK_DISABLE_COOPMAT=1")));
  const Answer pair = answer("It prints gibberish.\n" + banner(kAmdWindows) + banner(kNvidia, "none", 1));
  EXPECT_THAT(pair.next.text, HasSubstr("GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1, in a run on this GPU alone"));
}

TEST(Answer, ARuleForAnotherModelIsNotShown) {
  const Explanation uhd =
      explained(banner("Intel(R) UHD Graphics (ICL GT1) (Intel open-source Mesa driver)", "KHR_coopmat") + kLost);
  EXPECT_EQ(uhd.answer.cause->rule, "intel-linux-watchdog");
  EXPECT_THAT(explanation_text(uhd, Detail::kAll), AllOf(Not(HasSubstr("A750")), Not(HasSubstr("A770"))));
}

TEST(Answer, AFixedFaultGivesItsVersionAndIsRuledOutAfterIt) {
  const std::string log = banner("Intel(R) Arc(TM) B580 Graphics (Intel Corporation)", "KHR_coopmat") + kLost;
  const Answer before = answer("My driver is 32.0.101.8724.\n" + log);
  EXPECT_EQ(before.cause->versions, "Fixed in driver 101.8860.");
  EXPECT_THAT(before.next.text, HasSubstr("Update the driver to 101.8860"));
  const Answer after = answer(log, {.driver_version = "32.0.101.8900"});
  EXPECT_EQ(after.cause->rule, "");
  EXPECT_THAT(after.cause->text, HasSubstr("gone since driver 101.8860"));
}

TEST(Answer, TheShapeOfAGivenVersionTellsIntelsDriversApart) {
  const auto driver_with = [](const std::string& version) {
    const Explanation found = explained(banner("Intel(R) Arc(tm) A770 Graphics") + kLost, {.driver_version = version});
    return driver_name(found.devices.at(0).device());
  };
  EXPECT_EQ(driver_with("24.3.4"), "anv");
  EXPECT_EQ(driver_with("32.0.101.8900"), "intel-windows");
}

TEST(Answer, ALineThatSettlesTheCauseBlamesNoDriver) {
  const Answer found =
      answer(banner("Intel(R) Arc(TM) A770 Graphics (Intel Corporation)") +
             "x.cpp:1: GGML_ASSERT(wg0 <= ctx->device->properties.limits.maxComputeWorkGroupCount[0]) failed\n");
  EXPECT_EQ(found.cause->confidence, Confidence::kCertain);
  EXPECT_EQ(found.cause->rule, "");
  EXPECT_THAT(found.next.text, AllOf(HasSubstr("Update llama.cpp"), HasSubstr("-ub")));
}

TEST(Answer, ARuleNeedsItsErrorLineItsWordsAndItsEngine) {
  const std::string adreno = banner("Adreno (TM) 830 (Qualcomm Technologies Inc. Adreno Vulkan Driver)", "none", 0, 1);
  EXPECT_EQ(answer(adreno + "ggml_vulkan: Compute pipeline creation failed for x\n").cause->rule,
            "adreno-quantised-matvec-pipeline");
  EXPECT_EQ(answer(adreno + "Segmentation fault\n").cause->rule, "");
  const std::string crash = "Mesa 25.0.7\n" + banner(kRadv) + "Segmentation fault\n";
  EXPECT_EQ(answer(crash).cause->rule, "");
  EXPECT_EQ(answer("--mmproj x.gguf\n" + crash).cause->rule, "radv-pipeline-heap-corruption");
  EXPECT_EQ(answer("ncnn gives a black image on an RX 7600 with Mesa 25.1.2").cause->rule, "radv-ncnn-wrong-output");
  EXPECT_EQ(answer("llama.cpp gives garbage on an RX 7600 with Mesa 25.1.2").cause->rule, "");
}

TEST(Answer, WithoutAnErrorItGivesWhatIsKnownAndCallsNothingSafe) {
  const Answer found = answer(banner(kAmdWindows));
  EXPECT_THAT(found.problem, HasSubstr("untested"));
  EXPECT_EQ(found.cause->rule, "amd-windows-int-dot");
  EXPECT_THAT(found.next.text, HasSubstr("GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1"));
}

TEST(Answer, ARuleOfOneEngineIsNotOfferedWhereNoEngineIsShown) {
  EXPECT_EQ(answer("Corrupted images on an RX 7600 with Mesa 25.1.2").cause->rule, "");
}

TEST(Answer, AHangIsNotPutDownToAWatchdog) { EXPECT_EQ(answer("It hangs.\n" + banner(kRadv)).cause->rule, ""); }

TEST(Answer, TheTitleOrTheCommandLinePicksAmongGpus) {
  const std::string two = banner(kNvidia) + banner("Intel(R) Arc(TM) 140T GPU (Intel Corporation)", "none", 1, 1);
  const Answer titled = answer("Gibberish on the Intel iGPU but not on NVIDIA\n" + two);
  EXPECT_EQ(titled.device, 1);
  EXPECT_THAT(titled.next.text, HasSubstr("on this GPU alone"));
  EXPECT_EQ(answer("llama-cli -dev Vulkan1\n" + two + kLost).device, 1);
  EXPECT_THAT(answer("Garbage on an Intel iGPU\nMy RTX 3060 is right.").description, HasSubstr("Intel"));
}

TEST(Answer, AnErrorThatIsSaidNotToOccurIsNotTheProblem) {
  const std::string denial = "It hangs, with no `VK_ERROR_DEVICE_LOST` in the log.\n" + banner(kRadv);
  EXPECT_THAT(answer(denial).problem, HasSubstr("hangs"));
  EXPECT_THAT(answer(denial + "Later: VK_ERROR_DEVICE_LOST\n").problem, HasSubstr("lost"));
}

TEST(Answer, ALackOfMemoryMayBeALimitUnlessItsSizeSaysOtherwise) {
  EXPECT_THAT(answer("allocateMemory: ErrorOutOfDeviceMemory").cause->text, HasSubstr("allows in one buffer"));
  const std::string device = banner(kAmdWindows);
  EXPECT_THAT(answer(device + "Device memory allocation of size 3221225472 failed.").cause->text,
              HasSubstr("it is 1 GiB too large"));
  // This line gives the sum of several allocations.
  const Answer sum = answer(device + "failed to allocate Vulkan0 buffer of size 3221225472");
  EXPECT_THAT(sum.cause->text, StartsWith("Either"));
}

TEST(Answer, TheFirstGpuOfAStoryIsTheOneInQuestion) {
  EXPECT_THAT(answer("It crashes.\nMine is a 9070XT, and a friend has an RTX 3070.").description, HasSubstr("9070 XT"));
  EXPECT_THAT(answer("It crashes.\nI have a Radeon Pro VII and an RTX 3090.").description, HasSubstr("VII"));
}

TEST(Answer, AFaultOfOldDriversIsNotGuessedAtWithoutAVersion) {
  EXPECT_EQ(answer("ncnn gives wrong results on a Mali-G715").cause->rule, "");
}

TEST(Answer, AnAssertionIsACrashUnlessItShowsBadValuesOrABadModel) {
  EXPECT_THAT(answer(banner(kRadv) + "x.cpp:1: f(): Assertion `count > 0' failed.\n").problem, HasSubstr("crashed"));
  EXPECT_THAT(answer(banner(kRadv) + "x.cpp:1: f(): Assertion `found' failed.\n").problem, HasSubstr("wrong"));
  EXPECT_THAT(answer(banner(kRadv) + "GGML_ASSERT(ggml_can_mul_mat(a, b)) failed\n").cause->text,
              HasSubstr("The GPU has no part in it"));
}

TEST(Answer, AFaultThatIsNotVulkansBlamesNoDriver) {
  const Answer model = answer(banner(kAmdWindows) + "error loading model: unknown model architecture: 'x'\nSIGSEGV\n");
  EXPECT_THAT(model.cause->text, HasSubstr("The GPU has no part in it"));
  const Answer cuda = answer("llama.cpp with CUDA gives gibberish on an RTX 4070");
  EXPECT_THAT(cuda.cause->text, HasSubstr("another API"));
  EXPECT_THAT(cuda.next.text, Not(HasSubstr("GGML_VK")));
}

TEST(Answer, ADeviceCanBeNamedByHand) {
  const Answer found = answer("", {.device = "rx6700xt", .os = "windows"});
  EXPECT_THAT(found.description, HasSubstr("AMD Radeon RX 6700 XT, rdna2, driver amd"));
  EXPECT_EQ(answer(kLost, {.device = "Arc B570", .os = "windows"}).cause->rule, "intel-windows-xe2-device-lost");
  EXPECT_THROW(answer("", {.device = "toaster"}), InputError);
  EXPECT_THROW(answer(kLost, {.driver = "mesa"}), InputError);
}

}  // namespace
}  // namespace vkvet
