// The reference runtime. It learns what to run as any program would: through the C library.

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/picking/compute_choice.hpp"
#include "workflows/picking/library_picker.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string case_id;
  DeviceChoice choice;
  bool reduced_precision = false;
  bool risky = false;
  bool json = false;
};

struct Report {
  Subject subject;
  std::string case_id;
  CaseChoice choice;
  std::map<std::string, std::string> denied;  // The variants that policy keeps from running, with the reasons.
  Result result;
};

std::map<std::string, std::string> denied_variants(const Policy& policy, const PlannedCase& planned) {
  std::map<std::string, std::string> denied;
  for (const Result& variant : planned) {
    const Decision decision = decide_variant(policy, variant.family, variant.variant, variant.features);
    if (decision.verdict == Verdict::kDeny) {
      denied[variant.variant] = decision.reason;
    }
  }
  return denied;
}

std::string report_text(const Report& report) {
  const auto& [variant, decision, tuning] = report.choice;
  const Result& result = report.result;
  Table table{{"Device", describe(report.subject.device, report.subject.setup)},
              {"Case", report.case_id},
              {"Variant", concat(variant.value_or("none"), " (", to_string(decision.verdict), ")")}};
  if (!result.tuning.empty()) {
    table.push_back({"Tuning", tuning_text(result.tuning)});
  }
  table.push_back({"Why", decision.reason});
  for (const auto& [name, reason] : report.denied) {
    table.push_back({"Denied", concat(name, ": ", reason)});
  }
  std::string outcome(to_string(result.outcome));
  if (const auto time = result.median_us()) {
    outcome += " in " + format_microseconds(*time);
  }
  if (!result.detail.empty()) {
    outcome += ": " + result.detail;
  }
  table.push_back({"Outcome", outcome});
  return terminal_table(table);
}

Json report_json(const Report& report) {
  const Result& result = report.result;
  Json json{{"device", report.subject.device}, {"description", describe(report.subject.device, report.subject.setup)},
            {"case", report.case_id},          {"variant", report.choice.variant},
            {"features", result.features},     {"denied", report.denied},
            {"tuning", result.tuning},         {"outcome", result.outcome},
            {"detail", result.detail},         {"median_us", result.median_us()}};
  json.update(decision_json(report.choice.decision));
  return json;
}

Exit run_case(const Options& options) {
  const std::string case_id = describe_case(options.case_id).id;
  const LocalDevice local = find_devices(options.choice).devices.front();
  const LibraryPicker picker(refreshed_policy_file(), local);
  const PlannedCase planned = planned_results(case_id, local.capabilities);
  Report report{.subject = picker.policy().subject,
                .case_id = case_id,
                .choice = picker.choose(planned, options.reduced_precision),
                .denied = denied_variants(picker.policy(), planned)};
  report.result = compute_choice(local, picker.policy(), planned, report.choice,
                                 {.risky = options.risky, .tool_version = std::string(tool_version())});
  std::cout << (options.json ? dump_json(report_json(report), 2) + '\n' : report_text(report));
  return is_verdict(report.result.outcome) ? Exit::kDone : Exit::kCannotRun;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  command.add_option("case", options->case_id, "A case id, without a variant")->required();
  add_device_options(command, options->choice);
  command.add_flag("--reduced-precision", options->reduced_precision, "Accept an f16 accumulator or narrowed operands");
  command.add_flag("--risky", options->risky, "Run it even if a rule or an earlier run says that it resets the GPU");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return run_case(*options); };
}

const Verb kRun("run", "Compute a case with the variant that the lookup library picks, check it, and say why",
                "vkvet run matmul/a=f16/b=f32/m=16/n=2/k=256\n"
                "vkvet run matmul/a=f16/b=f16/m=4096/n=512/k=4096 --reduced-precision --json",
                declare);

}  // namespace
}  // namespace vkvet
