// The state of the host is never the driver's fault. The limits here are real, and so is what lavapipe does under them.

#include <csignal>

#include "tests/probe/probe_test.hpp"

namespace vkvet {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Host : public ProbeTest {
 protected:
  // Runs a script, in which "$@" is a probe.
  Finished probe_in_shell(const std::string& script, const Words& options) const {
    const Words probe{install_folder() / "bin/vkvet", "probe", "--json", "--rounds", "1"};
    return sandbox.run(Words{"bash", "-c", script, "bash"} + probe + options);
  }

  Finished probe_under(const std::string& limit, const Words& options) const {
    return probe_in_shell(formatted(R"(ulimit {}; exec "$@")", limit), options);
  }

  void expect_no_blame(const Finished& finished, const std::string& cause) const {
    EXPECT_EQ(finished.exit_code, 3) << cause << finished.err;
    const vkvet::Run run = read_runs_document(finished.json()).at(0);
    EXPECT_FALSE(is_verdict(run.results.at(0).outcome)) << cause;
    EXPECT_THAT(run.notes.at("incomplete"), HasSubstr(cause));
    EXPECT_THAT(policy().at("failures"), IsEmpty()) << cause;
  }
};

TEST_F(Host, NoLimitOnAddressSpaceMakesAFailure) {
#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
  GTEST_SKIP() << "a sanitizer needs terabytes of address space";
#endif
#endif
  sandbox.environment["MESA_SHADER_CACHE_DISABLE"] = "true";
  for (std::uint64_t step = 0; step < trials(6); ++step) {
    const std::uint64_t kibibytes = 400'000 + step * 360'000 / trials(6);
    probe_under(formatted("-v {}", kibibytes), cases({kProduct + "@coopmat", kAdd}));
    EXPECT_THAT(policy().at("failures"), IsEmpty()) << kibibytes;
  }
}

TEST_F(Host, ACrashNearALimitIsNoVerdict) {
  inject({{"at", "vkCmdDispatch"}, {"do", "segfault"}});
  for (const char* limit : {"-n 48", "-s 2048"}) {
    expect_no_blame(probe_under(limit, cases({kAdd})), concat("ulimit ", text_before(limit, ' ')));
  }
}

TEST_F(Host, ALimitThatIsFarAwayHidesNoFailure) {
  inject({{"at", "vkCmdDispatch"}, {"do", "segfault"}});
  const Finished finished = probe_under("-n 1024 -t 3600 -v 900000000000", cases({kAdd}));
  EXPECT_THAT(outcomes(read_runs_document(finished.json()).at(0)), ElementsAre("crash"));
}

TEST_F(Host, ALimitOnCpuTimeIsNoVerdict) {
  inject({{"at", "vkCmdDispatch"}, {"do", "spin"}});
  for (const char* limit : {"-S -t 1", "-t 1"}) {
    expect_no_blame(probe_under(limit, cases({kAdd})), "ulimit -t");
  }
}

TEST_F(Host, ASignalFromOutsideIsNoVerdict) {
  for (const auto& [signal, cause] :
       {std::pair{SIGKILL, "memory runs out"}, {SIGXFSZ, "ulimit -f"}, {SIGUSR1, "from outside"}}) {
    inject({{"at", "vkCmdDispatch"}, {"do", "signal"}, {"signal", signal}});
    expect_no_blame(probe_in_shell(R"(exec "$@")", cases({kAdd})), cause);
  }
}

TEST_F(Host, AWorkerThatEarlierJobsWoreOutIsReplaced) {
  inject({{"at", "vkCmdDispatch"}, {"capability", kSpirvCoopmat}, {"nth", 1}, {"do", "signal"}, {"signal", SIGXCPU}});
  EXPECT_THAT(outcomes(probe(cases({kAdd, kProduct + "@coopmat"}))), Each("pass"));
}

TEST_F(Host, AStopForLongerThanTheDeadlineIsNoHang) {
  inject({{"at", "vkQueueSubmit"}, {"nth", 2}, {"do", "signal"}, {"signal", SIGSTOP}});
  const std::string script = R"sh("$@" & until [ "$(cat faults.log | wc -l)" -ge 2 ]; do sleep 0.05; done 2>/dev/null
    kill -STOP $!; sleep 3.5; kill -CONT $!; sleep 0.3; kill -CONT "$(head -1 faults.log)"; wait $!)sh";
  const Finished finished = probe_in_shell(script, cases({kAdd}) + Words{"--run-timeout", "3"});
  EXPECT_THAT(outcomes(read_runs_document(finished.json()).at(0)), ElementsAre("pass"));
  const auto workers = read_fault_log(log());
  EXPECT_NE(workers.front(), workers.back()) << "what was timed across the stop is done again";
}

}  // namespace
}  // namespace vkvet
