#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/text/text.hpp"
#include "cli/stored_runs.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "compute/reference/cases.hpp"

namespace vkvet {
namespace {

using reference::Finding;
using reference::VariantCheck;

struct Options {
  std::vector<std::string> cases;
  std::string as;
  std::string device;
  reference::CaseOptions reference;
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
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  constexpr double kLongest = 86400;
  const auto options = std::make_shared<Options>();
  command.add_option("--case", options->cases, "Cases, each as CASE or CASE@VARIANT")->required();
  command.add_option("--as", options->as, "A run or a report of the device to execute as")->required();
  command.add_option("--device", options->device, "Part of the device's name, if the file has several");
  command.add_flag("--all-tunings", options->reference.all_tunings, "Run every tuning, and not only the default");
  command.add_option("--seed", options->reference.seed, "Chooses the inputs")->capture_default_str();
  command.add_option("--seconds", options->reference.seconds, "The time for each variant; a larger case is sampled")
      ->capture_default_str()
      ->check(CLI::Range(0.001, kLongest));
  command.add_flag("--verbose", options->verbose, "List every hazard, the harmless ones too");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return check_cases(*options); };
}

const Verb kCheck("check", "Execute cases on the CPU as another device would, and find what is wrong or undefined",
                  "vkvet check --case matmul/a=f16/b=f32/m=70/n=37/k=96 --as rx7900.json\n"
                  "vkvet check --case subgroup/op=add --as vulkaninfo.txt --all-tunings --json",
                  declare);

}  // namespace
}  // namespace vkvet
