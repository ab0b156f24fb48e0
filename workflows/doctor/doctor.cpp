#include "workflows/doctor/doctor.hpp"

#include <algorithm>
#include <set>

#include "base/text/text.hpp"
#include "probe/supervision/care.hpp"
#include "probe/supervision/progress.hpp"
#include "workflows/doctor/engine.hpp"

namespace vkvet {
namespace {

// A driver that can run nothing would otherwise cost a process for each of thousands of cases.
constexpr std::size_t kMostCrashesWithoutPass = 8;
// Without --risky.
constexpr std::size_t kMostResetsOfOperation = 2;
constexpr std::size_t kMostResets = 5;
// Searches that find no cure, at some twenty processes each.
constexpr std::size_t kMostVainSearchesOfOperation = 2;
constexpr std::size_t kMostVainSearches = 6;

bool ends_process(Outcome outcome) { return is_failure(outcome) && outcome != Outcome::kWrong; }

bool needs_cure(const Result& result) { return is_failure(result.outcome) && !result.traits.contains(kCureTrait); }

std::size_t count_passes(const std::map<std::string, Outcome>& outcomes) {
  return static_cast<std::size_t>(
      std::ranges::count_if(outcomes, [](const auto& entry) { return entry.second == Outcome::kPass; }));
}

class Doctor {
 public:
  Doctor(const LocalDevice& device, const DoctorSettings& settings, const CaseHistory& history, Run& run)
      : settings_(settings),
        history_(history),
        run_(run),
        engine_(settings.program, device, settings.params, settings.patience),
        candidates_(switches_to_try(device.capabilities)),
        losses_(settings.home) {}

  void examine() {
    for (const Operation& operation :
         select_cases(engine_.cases(), settings_.operations, settings_.cases_per_operation, history_.unsettled)) {
      run_.notes[kTotalNote + operation.name] = std::to_string(operation.total);
      test(operation);
    }
    for (Result& result : run_.results) {
      if (needs_cure(result)) {
        diagnose(result);
      }
    }
    check_cures_together();
  }

  // Policy takes an operation's cures from its newest examination, so this one repeats those that it did not disprove.
  void keep_earlier_cures() {
    for (const auto& [name, earlier] : history_.unsettled) {
      const auto cure = earlier.traits.find(kCureTrait);
      const bool is_gone = settings_.params.empty() && std::ranges::count(engine_.cases(), name) == 0;
      if (cure == earlier.traits.end() || is_gone || incurable_.contains(name) ||
          std::ranges::count(run_.results, earlier.family, &Result::family) == 0) {
        continue;
      }
      if (std::ranges::count(run_.results, name, &Result::case_id) == 0) {
        skip(name, "it was not tried again");
      }
      Result& result = *std::ranges::find(run_.results, name, &Result::case_id);
      if (needs_cure(result) || result.outcome == Outcome::kSkipped || result.outcome == Outcome::kOutOfMemory) {
        result.traits = {*cure};
      }
    }
  }

 private:
  std::size_t count(std::string_view operation, bool (*has)(Outcome)) const {
    return static_cast<std::size_t>(std::ranges::count_if(run_.results, [&](const Result& result) {
      return (operation.empty() || result.family == operation) && has(result.outcome);
    }));
  }

  // One process. Takes the cases that it settled out of `pending`.
  std::vector<Result> run_some(std::vector<std::string>& pending, const Switches& switches) {
    if (const Seconds wait = losses_.wait_needed(); wait > Seconds(0)) {
      progress_.doing("waiting, since the device was lost twice within a minute");
      interruptible_sleep(wait);
    }
    const std::string with = switches.size() > 2 ? formatted("{} switches", switches.size()) : join(switches, " ");
    std::vector<Result> results = engine_.run_some(pending, switches, [&](std::size_t done) {
      progress_.doing(formatted("{}, {} to go{}{}", split(pending.front(), '(').front(),
                                pending.size() - std::min(done, pending.size()), with.empty() ? "" : ", with ", with));
    });
    for (Result& result : results) {
      result.shader_hash = engine_.hash();
      std::erase(pending, result.case_id);
      if (resets_gpu(result.outcome)) {
        ++resets_;
        losses_.note_loss();
      }
    }
    return results;
  }

  // Stops short rather than reset the GPU again and again.
  std::map<std::string, Outcome> outcomes_with(std::vector<std::string> names, const Switches& switches) {
    std::map<std::string, Outcome> outcomes;
    while (!names.empty() && may_reset()) {
      for (const Result& result : run_some(names, switches)) {
        outcomes[result.case_id] = result.outcome;
      }
    }
    return outcomes;
  }

  bool may_reset() const { return settings_.risky || resets_ < kMostResets; }

  void skip(const std::string& name, std::string reason) {
    Result& result = run_.results.emplace_back(planned_engine_result(name));
    result.detail = std::move(reason);
  }

  std::optional<std::string> risk_of(const std::string& name) const {
    if (const auto earlier = history_.unsettled.find(name);
        earlier != history_.unsettled.end() && resets_gpu(earlier->second.outcome)) {
      return formatted("it ended in {} before", to_string(earlier->second.outcome));
    }
    Result planned = planned_engine_result(name);
    if (name.starts_with("MUL_MAT") || name.starts_with("FLASH_ATTN") || name.starts_with("CONV_")) {
      planned.features = {"coopmat", "coopmat2", "int_dot"};
    }
    return reset_risk(history_.policy, planned);
  }

  std::optional<std::string> reason_to_stop(const std::string& operation) const {
    if (!may_reset() || (!settings_.risky && count(operation, resets_gpu) >= kMostResetsOfOperation)) {
      return "the device was lost or hung repeatedly; --risky goes on";
    }
    if (count(operation, ends_process) >= kMostCrashesWithoutPass &&
        count(operation, [](Outcome outcome) { return outcome == Outcome::kPass; }) == 0) {
      return formatted("{} cases of {} ended the program and none passed", kMostCrashesWithoutPass, operation);
    }
    return std::nullopt;
  }

  void test(const Operation& operation) {
    std::vector<std::string> pending;
    for (const std::string& name : operation.cases) {
      if (const auto risk = settings_.risky ? std::nullopt : risk_of(name)) {
        skip(name, *risk + "; --risky runs it");
      } else {
        pending.push_back(name);
      }
    }
    while (!pending.empty() && !reason_to_stop(operation.name)) {
      std::ranges::move(run_some(pending, {}), std::back_inserter(run_.results));
    }
    const std::string reason = reason_to_stop(operation.name).value_or("");
    for (const std::string& name : pending) {
      skip(name, reason);
    }
    if (const std::size_t failed = count(operation.name, is_failure); failed > 0) {
      progress_.say(formatted("{}: {} of {} failed", operation.name, failed, count_of(operation.cases.size(), "case")));
    }
  }

  bool may_repeat(const Result& result) const { return settings_.risky || !resets_gpu(result.outcome); }

  void diagnose(Result& result) {
    std::string& why_not = result.traits[kNoCureTrait];
    why_not = "not searched: the examination ended first";
    if (!may_repeat(result) || !may_reset()) {
      why_not = "not searched: each try may reset the GPU; --risky does it";
    } else if (vain_searches_.count(result.family) >= kMostVainSearchesOfOperation ||
               vain_searches_.size() >= kMostVainSearches) {
      why_not = "not searched: the searches for others found nothing; --op and --params can single it out";
    } else if (!fails_every_time(result)) {
      why_not = "not searched: it does not fail every time, so a pass would prove nothing";
      vain_searches_.insert(result.family);
    } else if (const std::optional<Switches> cure = search(result)) {
      give_cure(result, *cure);
      try_on_others(*cure);
      replace_earlier_cures(*cure);
    } else if (may_reset()) {
      why_not = formatted("no switch helps: it fails with each of {} alone, and with all together", candidates_.size());
      incurable_.insert(result.case_id);
      vain_searches_.insert(result.family);
    }
  }

  // Alone, in fresh processes.
  bool fails_every_time(Result& result) {
    while (result.attempts < kTriesToConfirm && may_reset()) {
      result.failures += is_failure(outcomes_with({result.case_id}, {}).at(result.case_id)) ? 1 : 0;
      ++result.attempts;
    }
    return result.failures == kTriesToConfirm;
  }

  std::optional<Switches> search(const Result& result) {
    return find_cure(candidates_, [&](const Switches& switches) {
      return may_reset() && outcomes_with({result.case_id}, switches).at(result.case_id) == Outcome::kPass;
    });
  }

  static void give_cure(Result& result, const Switches& cure) {
    result.traits[kCureTrait] = join(cure, " ");
    result.traits.erase(kNoCureTrait);
  }

  void try_on_others(const Switches& cure) {
    std::vector<std::string> names;
    for (const Result& result : run_.results) {
      if (needs_cure(result) && may_repeat(result) && result.failures == result.attempts) {
        names.push_back(result.case_id);
      }
    }
    const std::map<std::string, Outcome> outcomes = outcomes_with(names, cure);
    for (Result& result : run_.results) {
      if (const auto found = outcomes.find(result.case_id);
          found != outcomes.end() && found->second == Outcome::kPass) {
        give_cure(result, cure);
      }
    }
  }

  // Keeps the whole set small: an earlier cure goes if the new one does all that it did.
  void replace_earlier_cures(const Switches& cure) {
    std::map<std::string, std::vector<std::string>> cured_by;
    for (const Result& result : run_.results) {
      if (const auto found = result.traits.find(kCureTrait); found != result.traits.end() && may_repeat(result)) {
        cured_by[found->second].push_back(result.case_id);
      }
    }
    cured_by.erase(join(cure, " "));
    for (const auto& [earlier, names] : cured_by) {
      if (count_passes(outcomes_with(names, cure)) == names.size()) {
        for (const std::string& name : names) {
          give_cure(*std::ranges::find(run_.results, name, &Result::case_id), cure);
        }
      }
    }
  }

  // A cure moves an operation to other shaders, which may break what passed or what another cure mended.
  void check_cures_together() {
    std::set<std::string_view> operations;
    for (const Result& result : run_.results) {
      if (is_failure(result.outcome) && !needs_cure(result)) {
        operations.insert(result.family);
      }
    }
    std::vector<std::string> names;
    for (const Result& result : run_.results) {
      const bool is_cured = is_failure(result.outcome) && !needs_cure(result);
      if (is_cured || (result.outcome == Outcome::kPass && operations.contains(result.family))) {
        names.push_back(result.case_id);
      }
    }
    const std::vector<std::string> cures = cures_of(run_);
    const std::map<std::string, Outcome> outcomes = outcomes_with(names, Switches(cures.begin(), cures.end()));
    for (Result& result : run_.results) {
      if (const auto found = outcomes.find(result.case_id); found != outcomes.end() && is_failure(found->second)) {
        result.traits[kWithCuresTrait] = to_string(found->second);
      }
    }
    if (!outcomes.empty()) {
      run_.notes[kCheckNote] =
          formatted("{} of {} of {} pass", count_passes(outcomes), count_of(names.size(), "case"), join(operations));
    }
  }

  const DoctorSettings& settings_;
  const CaseHistory& history_;
  Run& run_;
  Engine engine_;
  Switches candidates_;
  LossLimit losses_;
  Progress progress_;
  std::size_t resets_ = 0;
  std::set<std::string> incurable_;
  std::multiset<std::string> vain_searches_;  // The operation of each.
};

}  // namespace

Unsettled unsettled_cases(std::span<const Run> runs) {
  Unsettled newest;
  for (const Run& run : runs) {
    for (const Result& result : run.results) {
      if (result.engine == kGgmlEngine && is_verdict(result.outcome)) {
        newest.try_emplace(result.case_id, result);
      }
    }
  }
  std::erase_if(newest, [](const auto& entry) { return !is_failure(entry.second.outcome); });
  return newest;
}

void examine(const LocalDevice& device, const DoctorSettings& settings, const CaseHistory& history, Run& run) {
  Doctor doctor(device, settings, history, run);
  try {
    doctor.examine();
  } catch (const std::runtime_error&) {
    doctor.keep_earlier_cures();
    throw;
  }
  doctor.keep_earlier_cures();
}

std::vector<std::string> cures_of(const Run& run) {
  std::set<std::string> switches;
  for (const Result& result : run.results) {
    if (const auto cure = result.traits.find(kCureTrait); cure != result.traits.end()) {
      for (const std::string_view setting : split(cure->second, ' ')) {
        switches.emplace(setting);
      }
    }
  }
  return {switches.begin(), switches.end()};
}

}  // namespace vkvet
