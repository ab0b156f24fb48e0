// The reference runtime. It learns what to run as any program would: through the C library.

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/verb.hpp"
#include "compute/kernels/catalog.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "probe/supervision/worker.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/lookup/identity.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/exec/local_policy.hpp"

namespace vkvet {
namespace {

struct Options {
  std::string case_id;
  DeviceChoice choice;
  bool reduced_precision = false;
  bool risky = false;
  bool json = false;
};

struct Answer {
  CaseChoice choice;
  TuningText tuning;
};

Answer ask_library(const std::filesystem::path& file, const LocalDevice& local, const CaseInfo& info, bool reduced) {
  const vkvet_device device = to_c_device(local.device, local.capabilities);
  vkvet_policy* opened = nullptr;
  if (const vkvet_status status = vkvet_open(file.c_str(), &device, &opened); status != VKVET_OK) {
    throw std::runtime_error(concat("cannot use ", file.string(), ": ", vkvet_status_text(status)));
  }
  const std::unique_ptr<vkvet_policy, void (*)(vkvet_policy*)> policy(opened, vkvet_close);
  const auto [decision, variant, tuning] = vkvet_pick(policy.get(), info.family.c_str(), info.size.bytes,
                                                      info.size.columns, reduced ? VKVET_PICK_REDUCED_PRECISION : 0);
  return {{variant != nullptr ? std::optional<std::string>(variant) : std::nullopt,
           {static_cast<Verdict>(decision.verdict), static_cast<Source>(decision.source), decision.reason}},
          tuning};
}

// The variants that policy keeps from running, which is half of the reason for the pick.
Json refused_variants(const Policy& policy, const PlannedCase& planned) {
  Json refused = Json::object();
  for (const Result& variant : planned) {
    const Decision decision = decide_variant(policy, variant.family, variant.variant, variant.features);
    if (decision.verdict == Verdict::kDeny) {
      refused[variant.variant] = decision.reason;
    }
  }
  return refused;
}

Result compute(const LocalDevice& local, const Result& planned, const TuningText& tuning) {
  const GpuLock lock(local);
  Worker worker(local);
  Result result =
      worker.run({.case_id = planned.case_id, .variant = planned.variant, .tuning = parse_tuning(tuning)}, planned);
  worker.close();
  return result;
}

void print_text(const Json& report, const Result& result) {
  const auto text = [&](const char* key) {
    return report.at(key).is_null() ? "none" : report.at(key).get<std::string>();
  };
  Table table{{"Device", text("description")},
              {"Case", text("case")},
              {"Variant", concat(text("variant"), " (", text("verdict"), ")")},
              {"Why", text("reason")}};
  for (const auto& [variant, reason] : report.at("denied").items()) {
    table.push_back({"Denied", concat(variant, ": ", reason.get<std::string>())});
  }
  const auto time = result.median_us();
  table.push_back({"Outcome", concat(text("outcome"), time ? " in " + format_microseconds(*time) : "",
                                     result.detail.empty() ? "" : ": ", result.detail)});
  std::cout << terminal_table(table);
}

Exit run_case(const Options& options) {
  const CaseInfo info = describe_case(options.case_id);
  const LocalDevice local = find_devices(options.choice).devices.front();
  const std::filesystem::path file = refreshed_policy_file();
  const Policy policy = policy_from(file, {local.device, current_setup(local.device), local.capabilities});
  const PlannedCase planned = planned_results(info.id, local.capabilities);
  const Answer answer = ask_library(file, local, info, options.reduced_precision);
  const CaseChoice choice = fit_to_plan(policy, planned, answer.choice, options.reduced_precision);

  Result result{.outcome =
                    choice.decision.verdict == Verdict::kUnsupported ? Outcome::kUnsupported : Outcome::kSkipped};
  bool attempted = false;
  if (choice.variant) {
    const Result& variant = *std::ranges::find(planned, *choice.variant, &Result::variant);
    const auto risk = options.risky ? std::nullopt : reset_risk(policy, variant);
    attempted = !risk;
    result = risk ? Result{.detail = concat("it may reset the GPU; --risky runs it: ", *risk)}
                  : compute(local, variant, choice.decision.verdict == Verdict::kAllow ? answer.tuning : "");
  }
  Json report{{"device", local.device},
              {"description", describe(local.device, policy.subject.setup)},
              {"case", info.id},
              {"variant", choice.variant},
              {"features", result.features},
              {"denied", refused_variants(policy, planned)},
              {"tuning", result.tuning},
              {"outcome", result.outcome},
              {"detail", result.detail},
              {"median_us", result.median_us()}};
  report.update(decision_json(choice.decision));
  if (options.json) {
    std::cout << dump_json(report, 2) << '\n';
  } else {
    print_text(report, result);
  }
  return attempted && is_verdict(result.outcome) ? Exit::kDone : Exit::kCannotRun;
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
