#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/os/interrupt.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/simulated_driver.hpp"

namespace vkvet {

using Words = std::vector<std::string>;

inline const std::string kAdd = "add/type=f32/a=64x3/b=64x1@portable";
inline const std::string kMul = "mul/type=f32/a=64x3/b=64x1@portable";
inline const std::string kDiv = "div/type=f32/a=64x3/b=64x1@portable";
inline const std::string kProduct = "matmul/a=f16/b=f16/m=16/n=2/k=256";

// How often to repeat a long trial: $VKVET_TRIALS, or the few times that CI has room for.
inline std::uint64_t trials(std::uint64_t in_ci) {
  const char* count = std::getenv("VKVET_TRIALS");
  return count != nullptr ? std::stoull(count) : in_ci;
}

inline Words operator+(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

inline Words cases(const Words& ids) {
  Words options;
  for (const std::string& id : ids) {
    options.insert(options.end(), {"--case", id});
  }
  return options;
}

inline Words outcomes(const Run& run) {
  Words names;
  for (const Result& result : run.results) {
    names.emplace_back(to_string(result.outcome));
  }
  return names;
}

inline std::string text_of(const std::filesystem::path& file) { return read_file(file, 1 << 24); }

// Waits for a process that was killed to be gone. One that nobody has reaped counts as gone.
inline bool is_gone(std::uint64_t process) {
  for (const auto end = after(Seconds(10)); Clock::now() < end; interruptible_sleep(Seconds(0.02))) {
    if (std::error_code gone; std::filesystem::read_symlink(formatted("/proc/{}/exe", process), gone).empty()) {
      return true;
    }
  }
  return false;
}

// The program on lavapipe, as it is or as a script of the fault layer changes it.
class ProbeTest : public testing::Test {
 protected:
  void simulate(const Json& script) { sandbox.environment["VK_DRIVER_FILES"] = simulated_driver(sandbox, script); }

  // One fault, with a fresh log.
  void inject(Json fault, Json script = Json::object()) {
    std::filesystem::remove(log());
    fault["log"] = log();
    script["faults"] = {fault};
    simulate(script);
  }

  std::string log() const { return sandbox.path("faults.log"); }

  // In one round, unless the options ask for more.
  vkvet::Run probe(const Words& options) const {
    const Words rounds = std::ranges::count(options, "--rounds") > 0 ? Words() : Words{"--rounds", "1"};
    const Finished finished = sandbox.vkvet(Words{"probe", "--json"} + rounds + options);
    EXPECT_EQ(finished.exit_code, 0) << finished.err;
    return read_runs_document(finished.json()).at(0);
  }

  Json policy() const { return sandbox.vkvet({"policy", "--json"}).json().at("devices").at(0); }
  std::string verdict(const std::string& feature) const { return policy().at("features").at(feature).at("verdict"); }

  void forget() const { std::filesystem::remove_all(sandbox.home()); }

  Sandbox sandbox;
};

}  // namespace vkvet
