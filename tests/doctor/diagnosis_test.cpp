// `vkvet doctor -- PROGRAM`.

#include "tests/doctor/program_fixture.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;

constexpr std::string_view kCrashesUnlessFusionIsOff = R"([ "$GGML_VK_DISABLE_FUSION" ] || kill -SEGV $$)";

class Diagnosis : public ProgramFixture {
 protected:
  Json diagnose(const Words& command, Words options = {}, std::string_view input = "") const {
    options.insert(options.begin(), {"doctor", "--json"});
    const Finished finished = verb(options, command, input);
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    return finished.json();
  }

  Words runtime = script("exec trusting_runtime");
};

TEST_F(Diagnosis, HidesTheFeatureThatCrashesTheDriverAndExecThenWorks) {
  break_driver({{"at", "vkCreateComputePipelines"}, {"capability", kSpirvCoopmat}, {"do", "segfault"}});
  const Json found = diagnose(runtime);
  EXPECT_EQ(found.at("cure"), hiding("coopmat"));
  EXPECT_EQ(found.at("failure").at("symptom"), "signal");
  EXPECT_EQ(found.at("runs"), runs());
  EXPECT_LE(runs(), 10);
  EXPECT_EQ(verb({"exec"}, runtime).out, "scalar right\n");
}

TEST_F(Diagnosis, CuresWrongOutputAgainstAFileOrAReference) {
  break_driver({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"do", "drop"}});
  const Words quiet = script("trusting_runtime | cut -d' ' -f2");
  const std::string saved_on_windows = sandbox.write("expected", "\xEF\xBB\xBFright \r\n\r\n");
  EXPECT_EQ(diagnose(quiet, {"--expect", saved_on_windows}).at("cure"), hiding("coopmat"));
  const Json found = diagnose(quiet, {"--reference", "echo right"});
  EXPECT_EQ(found.at("cure"), hiding("coopmat"));
  EXPECT_THAT(found.at("failure").at("detail"), HasSubstr(R"(line 1: "wrong" instead of "right")"));

  // A run that checks nothing cannot show that the cure is needless.
  EXPECT_EQ(diagnose(quiet).at("conclusion"), "works");
  EXPECT_EQ(verb({"exec"}, quiet).out, "right\n");
  sandbox.environment["VK_DRIVER_FILES"] = lavapipe_manifest();
  EXPECT_THAT(verb({"doctor", "--reference", "echo right"}, quiet).out, HasSubstr("was dropped"));
}

TEST_F(Diagnosis, TriesTheSwitchesOfTheEngineOfTheUserAndOfTheDriver) {
  EXPECT_EQ(diagnose(ggml_script(kCrashesUnlessFusionIsOff)).at("cure"), setting("GGML_VK_DISABLE_FUSION"));
  EXPECT_EQ(diagnose(script(R"(device_opener x; [ "$LP_NUM_THREADS" = 0 ])")).at("cure"),
            setting("LP_NUM_THREADS", "0"));
  sandbox.environment["GGML_VK_FORCE_MMVQ"] = "1";
  EXPECT_EQ(diagnose(ggml_script(R"([ -z "$GGML_VK_FORCE_MMVQ" ])")).at("cure"),
            setting("GGML_VK_FORCE_MMVQ", nullptr));
}

TEST_F(Diagnosis, ACureForOtherArgumentsIsKept) {
  Words command = ggml_script(R"(printenv "$1")");
  for (const char* variable : {"GGML_VK_DISABLE_FUSION", "GGML_VK_DISABLE_ASYNC"}) {
    command.resize(2);
    command.emplace_back(variable);
    EXPECT_EQ(diagnose(command).at("cure"), setting(variable));
  }
  command.back() = "GGML_VK_DISABLE_FUSION";
  EXPECT_EQ(verb({"exec"}, command).out, "1\n");
}

TEST_F(Diagnosis, LeavingTheGpuIsNoCure) {
  const Finished finished = verb({"doctor"}, script(R"([ "$GGML_VK_DISABLE_FUSION" ] && exit
      device_opener ggml-vulkan; echo the last words >&2; exit 7)"));
  EXPECT_EQ(finished.exit_code, 0);
  EXPECT_THAT(finished.err, HasSubstr("will run many times"));
  for (const char* part : {"exited with code 7", "the last words", "No cure", "GGML_VK_DISABLE_FUSION=1", "Next:"}) {
    EXPECT_THAT(finished.out, HasSubstr(part));
  }
}

TEST_F(Diagnosis, WithoutACureItNamesWhatBroughtTheOutputCloser) {
  const Words program = ggml_script(R"([ "$GGML_VK_DISABLE_DOT2" ] && echo one two tree || echo on)");
  EXPECT_THAT(verb({"doctor", "--reference", "echo one two three"}, program).out,
              testing::ContainsRegex("right for 9 bytes instead of 2.*\n  [^\n]*GGML_VK_DISABLE_DOT2=1"));
}

TEST_F(Diagnosis, AProgramThatAsksTheTerminalIsNotStopped) {
  if (!find_program("script")) {
    GTEST_SKIP() << "script(1), which provides the terminal, is not installed";
  }
  ggml_script("read answer </dev/tty; true");
  EXPECT_THAT(sandbox.run({"script", "-qc", "vkvet doctor --timeout 20 -- sh program.sh", "/dev/null"}).out,
              HasSubstr("It ends well every time"));
}

TEST_F(Diagnosis, AFailureThatComesAndGoesGetsNoCure) {
  const Json found = diagnose(ggml_script("[ $(wc -c <runs) -gt 4 ]"));
  EXPECT_EQ(found.at("conclusion"), "flaky");
  EXPECT_EQ(found.at("cure"), nullptr);
  EXPECT_FALSE(std::filesystem::exists(sandbox.home() / "settings"));
}

TEST_F(Diagnosis, LosesTheDeviceOnlyOnceUnlessRisky) {
  break_driver({{"at", "vkQueueSubmit"}, {"do", "lose"}});
  // As an implicit layer it would be nearer to the program than ours, and a driver must be further.
  sandbox.environment.erase("VK_ADD_IMPLICIT_LAYER_PATH");
  sandbox.environment["VK_ADD_LAYER_PATH"] = install_folder() / "tests/layers";
  sandbox.environment["VK_INSTANCE_LAYERS"] = "VK_LAYER_VKVET_fault";
  const Words ignores_errors = script("trusting_runtime; true");
  const Json found = diagnose(ignores_errors);
  EXPECT_EQ(found.at("failure").at("symptom"), "device_lost");
  EXPECT_EQ(found.at("conclusion"), "may_reset");
  EXPECT_EQ(diagnose(ignores_errors).at("conclusion"), "reset_before");
  EXPECT_EQ(runs(), 1);
  sandbox.environment.erase("VK_INSTANCE_LAYERS");
  EXPECT_EQ(diagnose(ignores_errors, {"--risky"}).at("conclusion"), "works");
}

TEST_F(Diagnosis, BelievesAProgramThatDiesOfALostDevice) {
  EXPECT_EQ(diagnose(ggml_script("echo vk::DeviceLostError >&2; exit 1")).at("conclusion"), "may_reset");
  EXPECT_EQ(runs(), 1);
}

TEST_F(Diagnosis, AFloodThatNeverEndsIsAHangAndIsNotRepeated) {
  const Json found = diagnose(ggml_script("echo $$ >>left; exec yes"), {"--timeout", "2"});
  EXPECT_EQ(found.at("failure").at("symptom"), "hang");
  EXPECT_EQ(runs(), 1);
  expect_no_process_left();
}

TEST_F(Diagnosis, KeepsTheEndOfAFlood) {
  const Finished finished = verb({"doctor"}, script("yes | head -c 100000000 >&2; echo no such model >&2; exit 1"));
  EXPECT_EQ(finished.exit_code, 3);
  EXPECT_THAT(finished.out, HasSubstr("| no such model\n"));
  EXPECT_THAT(finished.out, HasSubstr("never opened Vulkan"));
  EXPECT_EQ(runs(), 1);
}

TEST_F(Diagnosis, EveryRunAndTheReferenceGetTheWholeInput) {
  const std::string input(300'000, 'x');
  const Json found =
      diagnose(ggml_script("cat /dev/stdin | wc -c"), {"--reference", "echo 300000; wc -c >>left"}, input);
  EXPECT_EQ(found.at("conclusion"), "works");
  EXPECT_THAT(read_fault_log(sandbox.path("left")), testing::ElementsAre(input.size()));
}

TEST_F(Diagnosis, DoesNotWaitForInputThatTheProgramDoesNotRead) {
  const Finished finished = sandbox.run({"sh", "-c", "mkfifo idle; vkvet doctor --json -- device_opener x 0<>idle"});
  EXPECT_EQ(finished.json().at("conclusion"), "works");
}

TEST_F(Diagnosis, FollowsALauncherAndEndsItsDaemons) {
  sandbox.write("worker.sh", concat("sleep 0.1; device_opener ggml-vulkan\n", kCrashesUnlessFusionIsOff));
  const Json found = diagnose(script("sh worker.sh &"));
  EXPECT_EQ(found.at("cure"), setting("GGML_VK_DISABLE_FUSION"));
  const Words daemonises = ggml_script("setsid sh -c 'trap \"\" TERM; exec sleep 600' & echo $! >>left");
  EXPECT_EQ(diagnose(daemonises).at("conclusion"), "works");
  expect_no_process_left();
}

TEST_F(Diagnosis, ATestRunsAfterAProgramAndBesideAServer) {
  const Json found = diagnose(ggml_script("echo \"fusion$GGML_VK_DISABLE_FUSION\""), {"--test", "grep -q fusion1"});
  EXPECT_EQ(found.at("cure"), setting("GGML_VK_DISABLE_FUSION"));
  const Words server = script("echo $$ >>left; exec device_opener x socket");
  EXPECT_EQ(diagnose(server, {"--test", "test -S socket && kill -0 $(tail -1 left)"}).at("conclusion"), "works");
  expect_no_process_left();
}

TEST_F(Diagnosis, AnInterruptKeepsWhatWasFoundAndLeavesNoProcess) {
  ggml_script(concat(kCrashesUnlessFusionIsOff, R"(
      if [ -e passed ]; then setsid sleep 600 & echo $! $$ >>left; kill -INT $PPID; exec sleep 600; fi
      touch passed)"));
  const Finished stopped = sandbox.vkvet({"doctor", "--json", "--", "sh", "program.sh"});
  EXPECT_EQ(stopped.exit_code, 128 + SIGINT);
  EXPECT_EQ(stopped.json().at("cure"), nullptr);
  EXPECT_EQ(stopped.json().at("failure").at("symptom"), "signal");
  EXPECT_TRUE(stopped.json().at("unconfirmed").at("env").contains("GGML_VK_DISABLE_FUSION"));
  expect_no_process_left();
}

TEST_F(Diagnosis, BeingKilledLeavesNoGrandchild) {
  // `cat` ends only when the last writer of its pipe has, and the grandchild is one.
  ggml_script("(sleep 20; echo survived) >&3 & kill -KILL $PPID; wait");
  EXPECT_EQ(sandbox.run({"sh", "-c", "vkvet doctor -- sh program.sh 3>&1 >/dev/null | cat"}).out, "");
  EXPECT_EQ(runs(), 1);
}

TEST_F(Diagnosis, AClosedPipeLeavesNoProcess) {
  ggml_script("sleep 600 & echo $! >>left; kill -PIPE $PPID; wait");
  EXPECT_EQ(sandbox.vkvet({"doctor", "--", "sh", "program.sh"}).exit_code, 128 + SIGPIPE);
  expect_no_process_left();
}

TEST_F(Diagnosis, BadInputIsNotBlamedOnTheGpu) {
  const std::pair<Words, const char*> cases[]{{{"--reference", "exit 4"}, "the reference failed"},
                                              {{"--reference", "true"}, "wrote nothing"},
                                              {{"--reference", "echo $$"}, "does not repeat itself"},
                                              {{"--test", "no-such-test"}, "cannot run the test"},
                                              {{"--expect", "no-such-file"}, "no-such-file"},
                                              {{"--expect", ""}, "it is empty"},
                                              {{"--expect", sandbox.write("blank", "\n")}, "blank is empty"},
                                              {{"--refrence", "true"}, "no option --refrence"},
                                              {{"--ggml", "."}, "either a program"}};
  for (auto [options, message] : cases) {
    options.insert(options.begin(), "doctor");
    const Finished finished = verb(options, runtime);
    EXPECT_EQ(finished.exit_code, 2) << message;
    EXPECT_THAT(finished.err, HasSubstr(message));
  }
  EXPECT_EQ(verb({"doctor"}, {"no-such-program"}).exit_code, 2);
}

}  // namespace
}  // namespace vkvet
