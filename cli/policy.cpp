#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/strings.hpp"
#include "base/os/files.hpp"
#include "cli/device_options.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "engines/ggml/engine.hpp"
#include "engines/ggml/settings_text.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/applied_text.hpp"
#include "workflows/exec/engine_env.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/rules/check.hpp"

namespace vkvet {
namespace {

struct Options {
  DeviceChoice choice;
  std::vector<std::string> cases;
  std::string format = "text";
  bool reduced_precision = false;
  bool json = false;
};

void print_policies(const std::filesystem::path& file, const Machine& machine, const Options& options) {
  const bool as_json = options.json || options.format == "json";
  Json devices = Json::array();
  std::vector<std::string> texts;
  for (const LocalDevice& local : machine.devices) {
    const Policy policy = policy_from(file, {local.device, current_setup(local.device), local.capabilities});
    std::vector<PlannedCase> cases;
    std::ranges::transform(options.cases, std::back_inserter(cases),
                           [&](const std::string& id) { return planned_results(id, policy.subject.capabilities); });
    if (as_json) {
      devices.push_back(policy_json(policy, cases, options.reduced_precision));
    } else {
      texts.push_back(policy_text(policy, cases, options.reduced_precision) + how_to_apply_text(file, local));
    }
  }
  std::cout << (as_json ? dump_json({{"devices", devices}}, 2) + '\n' : join(texts, "\n"));
}

void print_ggml_env(const EngineEnv& env, const Options& options) {
  if (options.json) {
    std::cout << dump_json(ggml_env_json(env), 2) << '\n';
    return;
  }
  for (const std::string& message : ggml_env_messages(env)) {
    std::cerr << "vkvet: " << printable(message) << '\n';
  }
  std::cout << ggml_env_script(env);
}

// An override with a mistake in it would otherwise do nothing without a word.
void warn_of_idle_overrides(const Machine& machine, const DeviceChoice& choice) {
  const std::vector<Rule> rules = load_rules(data_folder());
  std::vector<std::string> warnings = unknown_ignored_rules(rules);
  if (choice.device.empty()) {
    std::vector<Subject> subjects;
    std::ranges::transform(machine.devices, std::back_inserter(subjects), [](const LocalDevice& local) {
      return Subject{local.device, current_setup(local.device), local.capabilities};
    });
    std::ranges::move(unmatched_overrides(rules, subjects), std::back_inserter(warnings));
  }
  for (const std::string& warning : warnings) {
    std::cerr << "vkvet: " << printable(warning) << '\n';
  }
}

Exit show_policy(const Options& options) {
  std::ranges::for_each(options.cases, describe_case);
  const Machine machine = find_devices(options.choice);
  const std::filesystem::path file = refreshed_policy_file();
  warn_of_idle_overrides(machine, options.choice);
  if (options.format == "ggml-env") {
    print_ggml_env(local_engine_env(ggml_engine(), file, machine.devices), options);
  } else {
    print_policies(file, machine, options);
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  add_device_options(command, options->choice);
  command.add_option("--case", options->cases, "Also say which variant would serve this case; repeatable")
      ->type_name("ID")
      ->allow_extra_args(false);
  command.add_flag("--reduced-precision", options->reduced_precision,
                   "For --case, accept variants that give up precision");
  command.add_option("--format", options->format, "ggml-env prints the settings for llama.cpp and its relatives")
      ->check(CLI::IsMember({"text", "json", "ggml-env"}));
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return show_policy(*options); };
}

const Verb kPolicy("policy", "Show this machine's policy, with reasons",
                   "vkvet policy\n"
                   "vkvet policy --case matmul/a=f16/b=f32/m=4096/n=512/k=4096 --json\n"
                   "eval \"$(vkvet policy --format ggml-env)\"",
                   declare);

}  // namespace
}  // namespace vkvet
