#include "probe/gate/gate.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/compare/compiler_changes.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

// What the lists and the baseline say of one result.
struct Known {
  std::optional<DeqpStatus> listed;
  const Result* expected = nullptr;
  const Result* unfixed = nullptr;
  bool was_slower = false;
};

std::map<std::string, const Result*> by_id(std::span<const Result> results) {
  std::map<std::string, const Result*> index;
  for (const Result& result : results) {
    index[lasting_id(result)] = &result;
  }
  return index;
}

Standing standing_of(const Result& result, DeqpStatus expected) {
  using enum DeqpStatus;
  const bool failure_expected = expected == kFail || expected == kCrash || expected == kTimeout;
  if (result.outcome == Outcome::kUnsupported && (failure_expected || expected == kPass)) {
    return Standing::kLostSupport;
  }
  if (deqp_status(result) == kSkip) {
    return Standing::kNotRun;
  }
  if (!fails(result)) {
    return failure_expected ? Standing::kUnexpectedPass : Standing::kPass;
  }
  if (expected == kFlake) {
    return Standing::kKnownFlake;
  }
  if (!failure_expected) {
    return Standing::kNewFailure;
  }
  return expected == deqp_status(result) ? Standing::kKnownFailure : Standing::kChangedFailure;
}

// Unlike `diff`, this holds a changed shader to its predecessor's results: a kernel change is gated too.
Judgement judge_measured(const Result& result, const Known& known, double noise) {
  if (known.listed) {
    return {result, standing_of(result, *known.listed), std::string(to_string(*known.listed))};
  }
  if (known.expected == nullptr) {
    return {result, standing_of(result, DeqpStatus::kSkip)};
  }
  const Result& expected = *known.expected;
  if (is_slowdown(expected, result, noise, known.was_slower)) {
    const double expected_us = *expected.median_us();
    const double now_us = *result.median_us();
    Judgement judgement{result, Standing::kSlower, format_microseconds(expected_us)};
    judgement.result.detail = formatted("{}, {:.2f}x the time", format_microseconds(now_us), now_us / expected_us);
    return judgement;
  }
  if (!fails(result) && !fails(expected) && spills_more(expected, result)) {
    const Change change = *compare_spills(expected, result);
    Judgement judgement{result, Standing::kMoreSpills, change.before};
    judgement.result.detail = concat(change.after, ", ", change.detail);
    return judgement;
  }
  const DeqpStatus status = is_flaky(expected) ? DeqpStatus::kFlake : deqp_status(expected);
  return {result, standing_of(result, status), describe_outcome(expected)};
}

// A failure is not fixed by being left out, as one that reset the GPU is from the next probe on.
Judgement judge(const Result& result, const Known& known, double noise) {
  if (known.unfixed == nullptr || was_measured(result) || result.skip == SkipReason::kExcluded) {
    return judge_measured(result, known, noise);
  }
  Judgement judgement = judge_measured(*known.unfixed, known, noise);
  judgement.result.detail = formatted("in an earlier run, and not run again: {}", result.detail);
  return judgement;
}

// Where nothing runs, spills are all that can be known of speed.
bool fails_gate(Standing standing, GateRules rules, bool compile_only) {
  if (rules.accept) {
    return false;
  }
  if (standing == Standing::kUnexpectedPass) {
    return !rules.only_worse;
  }
  if (standing == Standing::kMoreSpills) {
    return rules.timing || compile_only;
  }
  return standing == Standing::kSlower ? rules.timing : standing < Standing::kSlower;
}

// Whether a pass has given way to something that is no verdict, and may be the very change that the gate is for.
bool hides_a_change(const Result& result, const Known& known, GateRules rules) {
  const bool passed_before = known.expected != nullptr && deqp_status(*known.expected) == DeqpStatus::kPass;
  const bool hides_its_time = rules.timing && result.skip == SkipReason::kTooSlow;
  const bool is_undecided = result.skip == SkipReason::kUndecided && !result.unblamed;
  return passed_before && (result.outcome == Outcome::kOutOfMemory || hides_its_time || is_undecided);
}

Json judgements_json(const Gate& gate, Standing standing) {
  Json list = Json::array();
  for (const Judgement& judged : gate.judgements) {
    if (judged.standing == standing) {
      list.push_back({{"id", judged.result.id()},
                      {"outcome", judged.result.outcome},
                      {"expected", judged.expected},
                      {"detail", judged.result.detail}});
    }
  }
  return list;
}

}  // namespace

std::size_t Gate::failures() const {
  return static_cast<std::size_t>(std::ranges::count_if(judgements, &Judgement::fails_gate));
}

GateVerdict Gate::verdict() const {
  if (failures() > 0) {
    return GateVerdict::kFailed;
  }
  return incomplete.empty() ? GateVerdict::kPassed : GateVerdict::kIncomplete;
}

Gate judge_run(const Run& run, const Baseline& baseline, const Lists& lists, GateRules rules) {
  auto expected = by_id(baseline.results);
  auto unfixed = by_id(baseline.unfixed);
  const double noise = std::max(timing_noise(baseline.results), timing_noise(run.results));
  Gate gate{.run = run, .baseline = baseline.source};
  for (const Result& result : run.results) {
    const std::string id = lasting_id(result);
    const Known known{.listed = lists.expected_status(id),
                      .expected = expected[id],
                      .unfixed = unfixed[id],
                      .was_slower = baseline.slower.contains(id)};
    Judgement judgement = judge(result, known, noise);
    judgement.fails_gate = fails_gate(judgement.standing, rules, run.is_compile_only());
    gate.judgements.push_back(std::move(judgement));
    if (const auto change = known.expected != nullptr ? compare_statistics(*known.expected, result) : std::nullopt) {
      gate.statistics.push_back(*change);
    }
    if (gate.incomplete.empty() && hides_a_change(result, known, rules)) {
      gate.incomplete = formatted("{} passed before, and did not run now: {}", id, result.detail);
    }
  }
  const auto has_run = [](const Result& result) { return deqp_status(result) != DeqpStatus::kSkip; };
  if (const auto note = run.notes.find(kIncompleteNote); note != run.notes.end()) {
    gate.incomplete = note->second;
  } else if (std::ranges::none_of(run.results, has_run)) {
    gate.incomplete = "no case ran";
  }
  return gate;
}

void to_json(Json& json, const Gate& gate) {
  json = {{"run", gate.run.id},
          {"device", gate.run.device},
          {"health", {{"state", to_string(gate.health.state)}, {"reason", gate.health.reason}}},
          {"statistics", gate.statistics},
          {"causes", gate.causes.group(gate.run.results)},
          {"baseline", gate.baseline},
          {"verdict", to_string(gate.verdict())},
          {"incomplete", gate.incomplete.empty() ? Json() : Json(gate.incomplete)}};
  for (std::size_t index = 0; index < kStandingNames.size(); ++index) {
    const auto standing = static_cast<Standing>(index);
    const Json list = judgements_json(gate, standing);
    json["counts"][name_of(standing).key] = list.size();
    if (standing < Standing::kPass) {
      json[name_of(standing).key] = list;
    }
  }
}

}  // namespace vkvet
