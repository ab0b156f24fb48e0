#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/text/text.hpp"
#include "cli/check_program.hpp"
#include "cli/program_options.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "compute/reference/cases.hpp"
#include "workflows/stored/named_runs.hpp"

namespace vkvet {
namespace {

using reference::Finding;
using reference::VariantCheck;

struct Options {
  std::vector<std::string> cases;
  std::string as;
  std::string device;
  reference::CaseOptions reference;
  CheckRequest program;
  std::optional<Seconds> budget;
  std::optional<Seconds> timeout;
  std::vector<std::filesystem::path> drivers;
  bool risky = false;
  bool verbose = false;
  bool json = false;
};

// A software device is meant only if there is no other.
Run chosen_device(const Options& options) {
  std::vector<Run> runs = runs_named(options.as);
  std::set<std::string> names;
  for (const Run& run : runs) {
    names.insert(printable(run.device.name));
  }
  std::erase_if(runs, [&](const Run& run) {
    return lower_case(run.device.name).find(lower_case(options.device)) == std::string::npos;
  });
  if (std::ranges::any_of(runs, [](const Run& run) { return run.device.type != "cpu"; })) {
    std::erase_if(runs, [](const Run& run) { return run.device.type == "cpu"; });
  }
  if (runs.empty() ||
      std::ranges::any_of(runs, [&](const Run& run) { return run.device.name != runs[0].device.name; })) {
    throw InputError(formatted("choose one of the devices in {} with --device: {}", options.as, join(names)));
  }
  if (!runs.back().capabilities.limit("subgroupSize")) {
    throw InputError(
        formatted("{} does not give the subgroup size and limits of {}. A run, a full vulkaninfo report or a "
                  "Vulkan Profile does",
                  options.as, printable(runs.back().device.name)));
  }
  return runs.back();
}

Outcome outcome_of(Finding finding) {
  if (finding == Finding::kUndecided) {
    return Outcome::kSkipped;
  }
  return finding == Finding::kAgrees ? Outcome::kPass : Outcome::kWrong;
}

Json hazard_json(const reference::Hazard& hazard) {
  return {{"kind", to_string(hazard.kind)}, {"harmful", hazard.harmful},     {"instruction", hazard.instruction},
          {"variable", hazard.variable},    {"workgroup", hazard.workgroup}, {"invocations", hazard.invocations},
          {"detail", describe(hazard)}};
}

void add_json(const VariantCheck& check, Json& document) {
  if (check.unsupported) {
    document["unsupported"].push_back(
        {{"case", check.case_id}, {"variant", check.variant}, {"detail", *check.unsupported}});
    return;
  }
  // A plan that only copies, or that could not start, still has its finding.
  const std::vector<reference::DispatchCheck> without_shader{{.finding = check.finding, .detail = check.detail}};
  for (const reference::DispatchCheck& dispatch : check.dispatches.empty() ? without_shader : check.dispatches) {
    Json hazards = Json::array();
    std::ranges::transform(dispatch.hazards, std::back_inserter(hazards), hazard_json);
    document["dispatches"].push_back({{"shader", dispatch.shader_hash},
                                      {"name", dispatch.shader},
                                      {"finding", to_string(dispatch.finding)},
                                      {"outcome", to_string(outcome_of(dispatch.finding))},
                                      {"detail", dispatch.detail},
                                      {"case", check.case_id},
                                      {"variant", check.variant},
                                      {"tuning", check.tuning},
                                      {"hazards", hazards}});
  }
}

void print(const VariantCheck& check, const Options& options) {
  std::string line =
      formatted("  {:<13} {}", check.unsupported ? "unsupported" : to_string(check.finding), check.variant);
  for (const auto& [name, size] : options.reference.all_tunings ? check.tuning : Tuning()) {
    line += formatted(" {}={}", name, size);
  }
  if (const std::string detail = check.unsupported.value_or(check.detail); !detail.empty()) {
    line += ": " + detail;
  }
  std::cout << line << '\n';
  for (const reference::DispatchCheck& dispatch : check.dispatches) {
    for (const reference::Hazard& hazard : dispatch.hazards) {
      if (options.verbose) {
        std::cout << formatted("    {} {}\n", hazard.harmful ? "harmful" : "harmless", describe(hazard));
      }
    }
  }
  std::cout.flush();
}

Exit check_cases(const Options& options) {
  for (const std::string& id : options.cases) {
    describe_case(ResultId::parse(id).case_id);  // A malformed id is refused before anything runs.
  }
  const Run run = chosen_device(options);
  Json document{{"device", run.device.name}, {"dispatches", Json::array()}, {"unsupported", Json::array()}};
  std::map<Finding, std::size_t> counts;
  for (const std::string& id : options.cases) {
    if (!options.json) {
      std::cout << formatted("{} as {}\n", describe_case(ResultId::parse(id).case_id).id, printable(run.device.name));
    }
    reference::check_case(id, run.capabilities, options.reference, [&](const VariantCheck& check) {
      counts[check.finding] += check.unsupported ? 0 : 1;
      options.json ? add_json(check, document) : print(check, options);
    });
  }
  std::cout << (options.json
                    ? dump_json(document, 2)
                    : formatted("{} right, {} at fault, {} undecided. No driver ran, so this says nothing about one.",
                                counts[Finding::kAgrees], counts[Finding::kShaderFault], counts[Finding::kUndecided]))
            << '\n';
  if (counts[Finding::kShaderFault] != 0) {
    return Exit::kGateFailed;
  }
  if (counts[Finding::kAgrees] + counts[Finding::kUndecided] == 0) {
    throw InputError("this device can run none of those variants, so nothing was checked");
  }
  return counts[Finding::kAgrees] != 0 ? Exit::kDone : Exit::kCannotRun;
}

bool is_folder(const std::string& name) {
  std::error_code too_long;
  return std::filesystem::is_directory(name, too_long);
}

Exit check(Options& options, const std::vector<std::string>& command) {
  const CheckDisplay display{.verbose = options.verbose, .json = options.json};
  CheckRequest& request = options.program;
  request.budget = options.budget.value_or(request.budget);
  request.tool_version = tool_version();
  request.limits = time_limits(options.timeout);
  if (command.empty() == options.cases.empty()) {
    throw InputError(
        "check needs either a program or cases: vkvet check -- PROGRAM, or vkvet check --case ID_OR_FOLDER");
  }
  if (!command.empty()) {
    if (!options.as.empty() || !options.device.empty() || options.drivers.size() > 1) {
      throw InputError(
          "a program chooses its own device: it takes one --driver at most, and neither --as nor --device");
    }
    if (!options.drivers.empty()) {
      request.device = find_devices({.drivers = options.drivers}).devices.front();
      request.settings.env = driver_environment(request.device->manifest);
    }
    request.command = command;
    return check_command(request, display);
  }
  if (std::ranges::all_of(options.cases, is_folder)) {
    return options.as.empty()
               ? check_folders_on_driver(options.cases, {.drivers = options.drivers, .device = options.device},
                                         request.budget, options.risky, display)
               : check_folders_as(options.cases, chosen_device(options), Seconds(options.reference.seconds), display);
  }
  if (std::ranges::any_of(options.cases, is_folder)) {
    throw InputError("--case takes either ids or folders, and not both at once");
  }
  if (options.as.empty()) {
    throw InputError(
        formatted("{} is no folder. For one of vkvet's own cases, name a device with --as, or use `vkvet probe`",
                  printable(options.cases.front())));
  }
  return check_cases(options);
}

void add_program_options(CLI::App& command, Options& options) {
  constexpr std::uint32_t kMostPerShader = 100'000;
  command.add_option("--output", options.program.output, "Keep every judged dispatch as a shader case in this folder")
      ->type_name("DIR");
  command.add_option("--per-shader", options.program.per_pipeline, "How many shapes to record of each pipeline")
      ->capture_default_str()
      ->check(CLI::Range(1U, kMostPerShader));
  command.add_flag("--risky", options.risky, "Also run shader cases that hung or lost a device");
  add_seconds_option(command, "--budget", options.budget, "The reference's time for all dispatches; 30 by default");
  add_seconds_option(command, "--timeout", options.timeout, "When the program counts as hung");
}

Action declare(CLI::App& command) {
  constexpr double kLongest = 86400;
  const auto options = std::make_shared<Options>();
  command.prefix_command()->usage(
      "vkvet check [OPTIONS] -- PROGRAM [ARGUMENT...]\nvkvet check [OPTIONS] --case ID_OR_FOLDER...");
  add_program_options(command, *options);
  command.add_option("--case", options->cases, "Shader cases as folders, or vkvet's own as CASE or CASE@VARIANT");
  command.add_option("--as", options->as, "A run or a report of the device to execute cases as, with no driver");
  command.add_option("--driver", options->drivers, "The driver to run the program or the shader cases on")
      ->type_name("MANIFEST")
      ->allow_extra_args(false);
  command.add_option("--device", options->device, "Part of the device's name, if there are several");
  command.add_flag("--all-tunings", options->reference.all_tunings, "Run every tuning, and not only the default");
  command.add_option("--seed", options->reference.seed, "Chooses the inputs")->capture_default_str();
  command.add_option("--seconds", options->reference.seconds, "The time for each variant; a larger case is sampled")
      ->capture_default_str()
      ->check(CLI::Range(0.001, kLongest));
  command.add_flag("--verbose", options->verbose, "List every dispatch, or with --as every hazard");
  command.add_flag("--json", options->json, "Print JSON");
  return [options, &command] { return check(*options, command_after_options(command)); };
}

const Verb kCheck("check", "Judge a program's dispatches on the CPU, or execute cases there as another device would",
                  "vkvet check -- llama-cli -m model.gguf -ngl 99 -p Hello -n 8 --single-turn\n"
                  "vkvet check --case matmul/a=f16/b=f32/m=70/n=37/k=96 --as rx7900.json\n"
                  "vkvet check --case softmax/a=37x3 --as vulkaninfo.txt --all-tunings --json",
                  declare);

}  // namespace
}  // namespace vkvet
