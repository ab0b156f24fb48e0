#include "workflows/picking/compute_choice.hpp"

#include <iostream>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "probe/supervision/care.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "probe/supervision/worker.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/privacy.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

void store_reset(const LocalDevice& local, const Result& result, const std::string& tool_version) {
  Run run{.started = utc_now(),
          .tool_version = tool_version,
          .suite = "run",
          .device = local.device,
          .setup = current_setup(local.device),
          .capabilities = local.capabilities,
          .results = {result}};
  scrub(run);
  run.id = make_run_id(run);
  try {
    History history(data_folder());
    store_runs(history, {&run, 1});
    refresh_policy(history);
    LossLimit(history.folder()).note_loss();
  } catch (const std::exception& error) {
    std::cerr << formatted("vkvet: this reset could not be stored, so a later run may repeat it: {}\n", error.what());
  }
}

}  // namespace

Result compute_choice(const LocalDevice& local, const Policy& policy, const PlannedCase& planned,
                      const CaseChoice& choice, const ComputeSettings& settings) {
  if (!choice.variant) {
    return {.outcome = choice.decision.verdict == Verdict::kUnsupported ? Outcome::kUnsupported : Outcome::kSkipped};
  }
  const Result& variant = *std::ranges::find(planned, *choice.variant, &Result::variant);
  if (const auto risk = settings.risky ? std::nullopt : reset_risk(policy, variant)) {
    return {.skip = SkipReason::kResetRisk, .detail = concat("it may reset the GPU; --risky runs it: ", *risk)};
  }
  const GpuLock lock(local);
  Worker worker(local);
  Result result =
      worker.run({.case_id = variant.case_id, .variant = variant.variant, .tuning = choice.tuning}, variant);
  worker.close();
  if (resets_gpu(result.outcome)) {
    store_reset(local, result, settings.tool_version);
  }
  return result;
}

}  // namespace vkvet
