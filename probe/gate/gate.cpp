#include "probe/gate/gate.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

// `expected` is a deqp-runner status, "Flake", or empty.
Standing standing_of(const Result& result, std::string_view expected) {
  const bool failure_expected = expected == "Fail" || expected == "Crash" || expected == "Timeout";
  if (result.outcome == Outcome::kUnsupported && (failure_expected || expected == "Pass")) {
    return Standing::kLostSupport;
  }
  if (!is_verdict(result.outcome)) {
    return Standing::kNotRun;
  }
  if (result.outcome == Outcome::kPass) {
    return failure_expected ? Standing::kUnexpectedPass : Standing::kPass;
  }
  if (expected == "Flake") {
    return Standing::kKnownFlake;
  }
  if (!failure_expected) {
    return Standing::kNewFailure;
  }
  return expected == deqp_status(result.outcome) ? Standing::kKnownFailure : Standing::kChangedFailure;
}

// Unlike `diff`, this holds a changed shader to its predecessor's results: a kernel change is gated too.
Judgement judge(const Result& result, const Result* before, const Lists& lists, double noise) {
  const std::optional<std::string> listed = lists.is_flake(result.id()) ? "Flake" : lists.expected_status(result.id());
  if (listed || before == nullptr) {
    return {result, standing_of(result, listed.value_or("")), listed.value_or("")};
  }
  Judgement judgement{result, standing_of(result, is_flaky(*before) ? "Flake" : deqp_status(before->outcome)),
                      describe_outcome(*before)};
  if (before->tuning == result.tuning && compare_speed(*before, result, noise) == Speed::kSlower) {
    judgement.standing = Standing::kSlower;
    judgement.expected = format_microseconds(*before->median_us());
    judgement.result.detail = formatted("{}, {:.2f}x the time", format_microseconds(*result.median_us()),
                                        *result.median_us() / *before->median_us());
  }
  return judgement;
}

bool fails_gate(Standing standing, GateRules rules) {
  if (standing == Standing::kUnexpectedPass) {
    return !rules.only_worse;
  }
  return standing == Standing::kSlower ? rules.timing : standing < Standing::kSlower;
}

// Whether a pass has given way to something that is no verdict, and may be the very change that the gate is for.
bool hides_a_change(const Result& result, const Result* before, GateRules rules) {
  return before != nullptr && before->outcome == Outcome::kPass &&
         (result.outcome == Outcome::kOutOfMemory || (rules.timing && result.detail.starts_with(kTooSlow)));
}

}  // namespace

Baseline baseline_from(std::span<const Run> runs, bool beyond_limits) {
  Baseline baseline;
  std::set<std::string> seen;
  std::vector<std::string> sources;
  for (const Run& run : runs) {
    if (run.went_beyond_limits() && !beyond_limits) {
      continue;
    }
    const std::size_t known = baseline.results.size();
    std::ranges::copy_if(run.results, std::back_inserter(baseline.results), [&](const Result& result) {
      return result.engine.empty() && was_measured(result) && seen.insert(result.id()).second;
    });
    if (baseline.results.size() > known) {
      sources.push_back(formatted("run {} on {}", run.id, describe(run.device)));
    }
  }
  if (!sources.empty()) {
    baseline.source = sources.front() + (sources.size() > 1 ? formatted(", and {} before it", sources.size() - 1) : "");
  }
  return baseline;
}

std::size_t Gate::failures() const {
  return static_cast<std::size_t>(std::ranges::count_if(judgements, &Judgement::fails_gate));
}

std::string_view Gate::verdict() const {
  if (failures() > 0) {
    return "failed";
  }
  return incomplete.empty() ? "passed" : "incomplete";
}

Gate judge_run(const Run& run, const Baseline& baseline, const Lists& lists, GateRules rules) {
  std::map<std::string, const Result*> before;
  for (const Result& result : baseline.results) {
    before[result.id()] = &result;
  }
  const double noise = std::max(timing_noise(baseline.results), timing_noise(run.results));
  Gate gate{run, baseline.source};
  for (const Result& result : run.results) {
    Judgement& judgement = gate.judgements.emplace_back(judge(result, before[result.id()], lists, noise));
    judgement.fails_gate = fails_gate(judgement.standing, rules);
    if (gate.incomplete.empty() && hides_a_change(result, before[result.id()], rules)) {
      gate.incomplete = formatted("{} passed before, and did not run now: {}", result.id(), result.detail);
    }
  }
  if (const auto note = run.notes.find("incomplete"); note != run.notes.end()) {
    gate.incomplete = note->second;
  } else if (std::ranges::none_of(run.results, is_verdict, &Result::outcome)) {
    gate.incomplete = "no case ran";
  }
  return gate;
}

void to_json(Json& json, const Gate& gate) {
  json = {{"run", gate.run.id},
          {"device", gate.run.device},
          {"baseline", gate.baseline},
          {"verdict", gate.verdict()},
          {"incomplete", gate.incomplete.empty() ? Json() : Json(gate.incomplete)}};
  for (std::size_t index = 0; index < kStandingNames.size(); ++index) {
    const auto standing = static_cast<Standing>(index);
    Json list = Json::array();
    for (const Judgement& judged : gate.judgements) {
      if (judged.standing == standing) {
        list.push_back({{"id", judged.result.id()},
                        {"outcome", judged.result.outcome},
                        {"expected", judged.expected},
                        {"detail", judged.result.detail}});
      }
    }
    json["counts"][kStandingNames.at(index).key] = list.size();
    if (standing < Standing::kPass) {
      json[kStandingNames.at(index).key] = list;
    }
  }
}

}  // namespace vkvet
