#include "workflows/doctor/diagnosis.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/doctor/cure_saving.hpp"
#include "workflows/doctor/cure_search.hpp"
#include "workflows/exec/local_policy.hpp"
#include "workflows/program/candidates.hpp"
#include "workflows/program/loss_record.hpp"

namespace vkvet {
namespace {

// A shell exits with this, plus the signal, when a signal ends its command.
constexpr int kShellSignalBase = 128;

struct MayHaveReset : std::exception {};

// Whether the driver may have ended the program while it only asked about devices.
bool is_crash_or_hang(const RunVerdict& verdict) {
  return verdict.symptom == RunSymptom::kSignal || verdict.symptom == RunSymptom::kHang ||
         (verdict.symptom == RunSymptom::kExitCode && verdict.code > kShellSignalBase);
}

Conclusion conclusion_of(SearchEnd end) {
  switch (end) {
    case SearchEnd::kCured:
      return Conclusion::kCured;
    case SearchEnd::kFlakyFailure:
      return Conclusion::kFlakyFailure;
    case SearchEnd::kFlakyCure:
      return Conclusion::kFlakyCure;
    case SearchEnd::kNoCure:
      break;
  }
  return Conclusion::kNoCure;
}

class Diagnostician {
 public:
  Diagnostician(const ProgramRequest& request, bool risky)
      : request_(request),
        risky_(risky),
        policy_file_(refreshed_policy_file()),
        runner_(request, progress_),
        loss_record_(request.command, runner_.local_devices()) {}

  Diagnosis diagnose() && {
    try {
      diagnosis_.conclusion = investigate();
    } catch (const MayHaveReset&) {
      diagnosis_.conclusion = Conclusion::kMayReset;
    } catch (const Interrupted&) {
      diagnosis_.conclusion = Conclusion::kInterrupted;
    }
    if (search_ && search_->passing()) {
      diagnosis_.passing = settings_with(diagnosis_.candidates, *search_->passing(), {.hide = diagnosis_.withheld});
      diagnosis_.changes_precision = changes_precision(diagnosis_.candidates, *search_->passing());
    }
    diagnosis_.input_is_open = runner_.input_is_open();
    diagnosis_.has_undefined_shader = runner_.saw_undefined_shader();
    if (diagnosis_.conclusion == Conclusion::kCured) {
      diagnosis_.notes = save_cure(request_, diagnosis_);
    } else if (diagnosis_.conclusion == Conclusion::kWorks && diagnosis_.withheld.empty()) {
      diagnosis_.notes = drop_needless_cures(request_, diagnosis_.vulkan);
    }
    return std::move(diagnosis_);
  }

 private:
  Conclusion investigate() {
    if (!risky_ && loss_record_.exists()) {
      return Conclusion::kResetBefore;
    }
    progress_.say(
        "The command will run many times: four if it works, and about 10 to 20 to find a cure. Whatever else "
        "it does, it will do each time. Ctrl-C stops, and reports what was found.");
    if (!risky_) {
      withhold_what_resets_gpus();
    }
    if (request_.checks_dispatches) {
      runner_.set_judging_time(kDefaultJudgingTime);
    }
    RunVerdict first = run({});
    if (!diagnosis_.vulkan.opened_vulkan) {
      return Conclusion::kNoVulkan;
    }
    if (diagnosis_.vulkan.devices.empty() && !is_crash_or_hang(first)) {
      return Conclusion::kNoDevice;
    }
    if (first.passes()) {
      if (!passes_every_time()) {
        return Conclusion::kFlakyFailure;
      }
      const std::optional<RunVerdict> wrong = find_wrong_dispatch({});
      if (!wrong) {
        return Conclusion::kWorks;
      }
      first = *wrong;
    }
    diagnosis_.candidates = cure_candidates(diagnosis_.vulkan, policies_of_used_devices());
    stop_after_reset(first);
    progress_.say(formatted("Run {} failed: {}. There are {} to try.", runner_.runs(), first.detail,
                            count_of(diagnosis_.candidates.size(), "change")));
    const Conclusion conclusion = search(first);
    return conclusion == Conclusion::kCured ? complete_cure(first) : conclusion;
  }

  // What ends a crash may leave the results wrong. If nothing mends both, it is still better than the crash.
  Conclusion complete_cure(const RunVerdict& first) {
    const CureSearch first_search = *search_;
    const std::optional<RunVerdict> wrong =
        find_wrong_dispatch(settings_with(diagnosis_.candidates, *search_->passing()));
    if (wrong && search(first) != Conclusion::kCured) {
      search_ = first_search;
      diagnosis_.remaining_fault = wrong->detail;
    }
    return Conclusion::kCured;
  }

  Conclusion search(const RunVerdict& first) {
    search_.emplace(diagnosis_.candidates.size(), [this, first](const Subset& subset) { return trial(subset, first); });
    return conclusion_of(search_->search());
  }

  // Otherwise no policy applies: the question is what this program needs.
  void withhold_what_resets_gpus() {
    LayerOptions options;
    for (const LocalDevice& local : runner_.local_devices()) {
      const Policy policy = policy_from(policy_file_, {local.device, current_setup(local.device), local.capabilities});
      for (const Feature& feature : kFeatures) {
        const std::string name(feature.name);
        const bool is_there = is_advertised(feature, local.capabilities).value_or(true);
        if (is_there && reset_risk(policy, {.features = {name}})) {
          options.requests.push_back({.feature = name, .model = model_key(local.device)});
          risky_features_.emplace_back(local.device, name);
        }
      }
    }
    runner_.set_layer_options(std::move(options));
  }

  std::vector<Policy> policies_of_used_devices() const {
    std::vector<Policy> policies;
    policies.reserve(diagnosis_.vulkan.devices.size());
    for (const UsedDevice& used : diagnosis_.vulkan.devices) {
      policies.push_back(policy_from(policy_file_, {used.device, used.setup, used.capabilities}));
    }
    return policies;
  }

  bool passes_every_time() {
    bool failed = false;
    for (unsigned tries = 1; tries < kTriesToConfirm; ++tries) {
      const RunVerdict verdict = run({});
      stop_after_reset(verdict);
      failed |= !verdict.passes();
    }
    if (!failed) {
      loss_record_.clear();
    }
    return !failed;
  }

  // Only now, since recording puts a barrier around every dispatch, which would hide a crash that depends on timing.
  // If it finds one, every later run is checked too.
  std::optional<RunVerdict> find_wrong_dispatch(const Settings& settings) {
    if (request_.checks_results() || diagnosis_.own_check != OwnCheck::kNotMade) {
      return std::nullopt;
    }
    progress_.say("It ends well, so the next run checks its dispatches against the reference.");
    runner_.set_judging_time(kDefaultJudgingTime);
    RunVerdict verdict = run(settings);
    stop_after_reset(verdict);
    if (verdict.symptom == RunSymptom::kWrongDispatch) {
      diagnosis_.own_check = OwnCheck::kFoundFault;
      return verdict;
    }
    // Any other failure may be the recording's doing, and is not held against the program.
    diagnosis_.own_check = verdict.passes() ? OwnCheck::kAgreed : OwnCheck::kUndecided;
    diagnosis_.attempts.back().verdict = {};
    return std::nullopt;
  }

  TrialOutcome trial(const Subset& subset, const RunVerdict& first) {
    const RunVerdict verdict = run(settings_with(diagnosis_.candidates, subset));
    stop_after_reset(verdict);
    // A cure is saved for a device, so it must get the program as far as one.
    if (verdict.passes()) {
      return diagnosis_.vulkan.devices.empty() ? TrialOutcome::kFailsDifferently : TrialOutcome::kPasses;
    }
    return verdict.is_like(first) ? TrialOutcome::kFailsAsBefore : TrialOutcome::kFailsDifferently;
  }

  void stop_after_reset(const RunVerdict& verdict) const {
    if (verdict.may_have_reset_gpu() && !risky_) {
      throw MayHaveReset();
    }
  }

  RunVerdict run(const Settings& settings) {
    const JudgedRun judged = runner_.run(settings);
    if (!judged.verdict.passes() && diagnosis_.first_failure() == nullptr) {
      const bool is_tests_fault = judged.verdict.symptom == RunSymptom::kTestFailed;
      diagnosis_.last_lines = last_lines(is_tests_fault ? *judged.test : judged.program);
    }
    if (diagnosis_.attempts.empty() || (diagnosis_.vulkan.devices.empty() && !judged.vulkan.devices.empty())) {
      note_vulkan(judged.vulkan);
    }
    if (judged.verdict.symptom == RunSymptom::kDeviceLost) {
      loss_record_.write();
    }
    diagnosis_.attempts.push_back({.settings = settings, .verdict = judged.verdict});
    return judged.verdict;
  }

  void note_vulkan(const LayerReport& report) {
    diagnosis_.vulkan = report;
    for (const auto& [device, feature] : risky_features_) {
      if (std::ranges::any_of(report.devices, [&](const UsedDevice& used) { return used.is(device); })) {
        diagnosis_.withheld.insert(feature);
      }
    }
  }

  const ProgramRequest& request_;
  bool risky_;
  std::filesystem::path policy_file_;
  Progress progress_;
  ProgramRunner runner_;
  LossRecord loss_record_;
  std::vector<std::pair<Device, std::string>> risky_features_;
  std::optional<CureSearch> search_;
  Diagnosis diagnosis_;
};

}  // namespace

const ProgramAttempt* Diagnosis::first_failure() const {
  const auto failure =
      std::ranges::find_if(attempts, [](const ProgramAttempt& each) { return !each.verdict.passes(); });
  return failure != attempts.end() ? &*failure : nullptr;
}

Diagnosis diagnose(const ProgramRequest& request, bool risky) { return Diagnostician(request, risky).diagnose(); }

}  // namespace vkvet
