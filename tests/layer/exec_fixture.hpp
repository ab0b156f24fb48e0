#pragma once

// Unchanged programs on the real lavapipe, under `vkvet exec` and the layer.

#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/layer/report.hpp"
#include "quirks/layer/variables.hpp"
#include "tests/support/sandbox.hpp"

namespace vkvet {

// Each name that the inquirer printed, with its different values. Consistent queries give one.
using Answers = std::map<std::string, std::set<std::int64_t>>;

inline Answers answers_of(const Finished& finished) {
  EXPECT_EQ(finished.exit_code, 0) << finished.err;
  Answers answers;
  std::istringstream lines(finished.out);
  std::string name;
  for (std::int64_t value = 0; lines >> name >> value;) {
    answers[name].insert(value);
  }
  return answers;
}

inline std::string first_line(const std::string& text) { return std::string(text_before(text, '\n')); }

class Exec : public testing::Test {
 protected:
  Exec() {
    // Whatever this CPU's own width is, lavapipe then has cooperative matrices.
    sandbox.environment["LP_NATIVE_VECTOR_WIDTH"] = "256";
    sandbox.environment["XDG_CACHE_HOME"] = sandbox.path("cache");
  }

  void add_rule(std::string_view effect, std::string_view driver = "lavapipe") const {
    sandbox.write(
        "home/rules/test.toml",
        formatted("symptom = 'Made up.'\nkind = 'wrong'\nbasis = 'reported'\nevidence = ['https://example.org']\n"
                  "[match]\ndrivers = ['{}']\n[effect]\n{}\n",
                  driver, effect));
  }

  // Leaves ggml's programs the cooperative matrices that a shipped rule hides from them on lavapipe.
  void ignore_ggmls_known_fault() const {
    sandbox.write("home/overrides.toml",
                  "[[override]]\nreason = 'A test.'\nignore_rules = ['lavapipe-ggml-coopmat-product']\n");
  }

  Finished exec(std::vector<std::string> command) const {
    command.insert(command.begin(), {"exec", "--"});
    return sandbox.vkvet(command);
  }

  Finished ggml_env() const { return sandbox.vkvet({"policy", "--format", "ggml-env"}); }

  bool has_coopmat(const std::vector<std::string>& command) const {
    return answers_of(exec(command)).at("coopmat").contains(1);
  }

  // What the layer reports of a command under `exec`.
  LayerReport report_of(const std::vector<std::string>& command) {
    const std::filesystem::path file = sandbox.path("report");
    std::filesystem::remove(file);
    sandbox.environment[layer::kReportVariable] = file;
    exec(command);
    sandbox.environment.erase(layer::kReportVariable);
    return read_layer_report(file);
  }

  // The sandbox's device, as its programs see it.
  UsedDevice own_device() { return report_of({inquirer}).devices.at(0); }

  // Stores a made-up run of the sandbox's device.
  void store_results(std::vector<Result> results, const std::string& started = "2026-01-01T00:00:00Z") {
    const UsedDevice used = own_device();
    vkvet::Run run{.started = started,
                   .tool_version = "0.1.0",
                   .suite = results.front().engine.empty() ? "simulated" : results.front().engine,
                   .device = used.device,
                   .setup = used.setup,
                   .capabilities = used.capabilities,
                   .results = std::move(results)};
    run.id = make_run_id(run);
    History history(sandbox.home());
    store_runs(history, {&run, 1});
    refresh_policy(history);
  }

  Sandbox sandbox;
  std::string inquirer = install_folder() / "bin/inquirer";
  std::string runtime = install_folder() / "bin/trusting_runtime";
};

}  // namespace vkvet
