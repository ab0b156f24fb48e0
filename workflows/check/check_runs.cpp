#include "workflows/check/check_runs.hpp"

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/system.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "engines/engine.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

using reference::Finding;

// The detail of a finding may quote the program's data.
Result result_of(const DispatchFinding& finding, std::string_view engine) {
  Result result{.case_id = finding.pipeline,
                .variant = std::string(kRecordedVariant),
                .family = finding.name,
                .features = finding.features,
                .shader_hash = finding.shader_hash,
                .engine = std::string(engine),
                .traits = {{"finding", std::string(to_string(finding.finding))}}};
  if (finding.finding == Finding::kAgrees) {
    result.outcome = Outcome::kPass;
  } else if (finding.outcome == Outcome::kCompiled) {
    result.outcome = Outcome::kCompiled;
  } else if (finding.finding == Finding::kDriverFault) {
    result.outcome = finding.outcome;
    result.failures = 1;
    result.detail = "the reference finds the driver at fault";
  } else {
    result.detail = finding.finding == Finding::kShaderFault
                        ? "the shader is undefined, which is no fault of the driver"
                        : "the reference could not decide";
  }
  return result;
}

// A fault outweighs a failure that nobody is blamed for, that a pass, and a pass a lack of one.
std::pair<bool, int> weight_of(const DispatchFinding& finding) {
  constexpr std::array kAscending{Finding::kUndecided, Finding::kAgrees, Finding::kShaderFault, Finding::kDriverFault};
  return {finding.is_problem(), static_cast<int>(std::ranges::find(kAscending, finding.finding) - kAscending.begin())};
}

// The findings are on one device.
Run run_of(const ProgramCheck& check, const std::vector<const DispatchFinding*>& findings) {
  const layer::KnownEngine* engine = recognise_engine(check.run.vulkan.clients);
  const Subject& subject = check.devices.at(findings.front()->device);
  Run run{.started = utc_now(),
          .tool_version = check.tool_version,
          .suite = "check",
          .device = subject.device,
          .setup = subject.setup,
          .capabilities = subject.capabilities,
          .notes = {{kProcessorNote, processor_name()}}};
  for (const DispatchFinding* finding : findings) {
    run.results.push_back(result_of(*finding, engine != nullptr ? engine->name : "a program"));
  }
  run.id = make_run_id(run);
  return run;
}

// One for each pipeline.
std::vector<const DispatchFinding*> weightiest_findings(const ProgramCheck& check, std::size_t device) {
  std::map<std::string, const DispatchFinding*> by_pipeline;
  for (const DispatchFinding& finding : check.findings) {
    if (finding.device == device) {
      const DispatchFinding*& known = by_pipeline.try_emplace(finding.pipeline, &finding).first->second;
      known = weight_of(finding) > weight_of(*known) ? &finding : known;
    }
  }
  std::vector<const DispatchFinding*> findings;
  std::ranges::transform(by_pipeline, std::back_inserter(findings), [](const auto& entry) { return entry.second; });
  return findings;
}

}  // namespace

void store_findings(const ProgramCheck& check) {
  std::vector<Run> runs;
  for (std::size_t device = 0; device < check.devices.size(); ++device) {
    if (const auto findings = weightiest_findings(check, device); !findings.empty()) {
      runs.push_back(run_of(check, findings));
    }
  }
  if (!runs.empty()) {
    History history(data_folder());
    store_runs(history, runs);
    refresh_policy(history);
  }
}

Run run_of_finding(const ProgramCheck& check, const DispatchFinding& finding) { return run_of(check, {&finding}); }

}  // namespace vkvet
