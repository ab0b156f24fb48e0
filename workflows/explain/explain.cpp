#include "workflows/explain/explain.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "engines/ggml/settings_text.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

using json_fields::write;

constexpr std::size_t kMostCasesAsked = 64;

Json names_of_rules(const Policy& policy, auto fits) {
  Json names = Json::array();
  for (const auto& [rule, state, reason] : policy.rules) {
    if ((state == RuleState::kApplies || state == RuleState::kMayApply) && fits(rule)) {
      names.push_back(rule.name);
    }
  }
  return names;
}

std::optional<std::string> our_case(const FailedTest& test, const CasePlanner& plan) {
  const std::optional<std::string>& id = test.case_id;
  try {
    return id ? std::optional(plan(*id, {}).front().case_id) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // We have the kernel, but not for these types.
  }
}

// What ggml said, which changes no verdict.
Json reported_json(const TestTally& tally, std::span<const LoggedError> errors, const Policy& policy,
                   const CasePlanner& plan) {
  Json failures = Json::array();
  for (const FailedTest& test : tally.failures) {
    const std::optional<std::string> id = our_case(test, plan);
    const auto fits = [&](const Rule& rule) { return explains(rule, test.name) || (id && explains(rule, *id)); };
    failures.push_back({{"test", test.name},
                        {"outcome", test.outcome},
                        {"detail", test.detail},
                        {"case", id},
                        {"rules", names_of_rules(policy, fits)}});
  }
  if (failures.empty() && !errors.empty()) {
    const Outcome outcome = *outcome_of(errors.front().symptom);
    const auto fits = [&](const Rule& rule) { return rule.kind == to_string(outcome); };
    failures.push_back({{"test", nullptr},
                        {"outcome", outcome},
                        {"detail", errors.front().line},
                        {"case", nullptr},
                        {"rules", names_of_rules(policy, fits)}});
  }
  return {{"tests", tally.tests}, {"passed", tally.passed}, {"failed", tally.failed}, {"failures", failures}};
}

// The largest tensor against each limit on its size, and what each variant makes of those and the dispatch limits.
void add_fit(Json& item, const PlannedCase& planned, const Policy& policy) {
  const std::uint64_t bytes = planned.front().size.bytes;
  for (const char* name : {"maxBufferSize", "maxMemoryAllocationSize", "maxStorageBufferRange"}) {
    const std::optional<std::uint64_t> advertised = policy.subject.capabilities.limit(name);
    item["limits"].push_back({{"name", name},
                              {"advertised", write(advertised)},
                              {"fits", advertised ? Json(bytes <= *advertised) : Json()}});
  }
  for (const Result& variant : planned) {
    const bool refused = variant.outcome == Outcome::kUnsupported;
    item["variants"].push_back({{"variant", variant.variant}, {"obstacle", refused ? Json(variant.detail) : Json()}});
  }
}

bool lists_limits(const Subject& subject) { return subject.capabilities.limit("maxStorageBufferRange").has_value(); }

// What the report would have to say for a firm answer.
Json missing_json(const Subject& subject) {
  Json missing = Json::array();
  for (const auto& [lacks, what] : {std::pair{subject.device.name.empty(), "device"},
                                    {!subject.device.driver_id, "driver"},
                                    {!driver_version(subject.device), "driver_version"},
                                    {!subject.device.os, "os"},
                                    {!lists_limits(subject), "limits"}}) {
    if (lacks) {
      missing.push_back(what);
    }
  }
  return missing;
}

class Explainer {
 public:
  Explainer(const Question& question, std::span<const Rule> rules, const CasePlanner& plan, Connection* history)
      : question_(&question), rules_(rules), plan_(&plan), history_(history) {}

  void add_report(const LoggedDevice& logged, std::span<const LoggedError> errors) {
    const Report& report = logged.report;
    const Subject subject{report.device, {}, report.capabilities};
    std::vector<Evidence> builds = stored_builds(subject);
    // A report does not show its set-up, but a name that differs does: lavapipe's holds its vector width.
    std::erase_if(builds, [&](const Evidence& build) {
      return build_key(build.subject.device, {}) == build_key(subject.device, {}) &&
             build.subject.device.name != subject.device.name;
    });
    Json& device = add(subject, builds, report.format);
    device["reported"] = reported_json(logged.tally, errors, policies_.back(), *plan_);
  }

  void add_runs(std::span<const Run> runs) {
    std::map<std::string, Evidence> given;
    std::vector<const Run*> first_of_build;
    for (const Run& run : runs) {
      validate_run(run);
      const auto [entry, is_new] = given.try_emplace(build_key(run.device, run.setup));
      merge(entry->second, summarize(run));
      if (is_new) {
        first_of_build.push_back(&run);
      }
    }
    if (given.size() > kMaxReportDevices) {
      throw InputError(formatted("the runs have more than the limit of {} driver builds", kMaxReportDevices));
    }
    for (const Run* run : first_of_build) {
      const Subject subject{run->device, run->setup, run->capabilities};
      std::map<std::string, Evidence> all = given;
      for (const Evidence& stored : stored_builds(subject)) {
        merge(all[build_key(stored.subject.device, stored.subject.setup)], stored);
      }
      std::vector<Evidence> builds;
      std::ranges::transform(all, std::back_inserter(builds), [](auto& entry) { return std::move(entry.second); });
      add(subject, builds, "run");
    }
  }

  Json finish() { return {{"devices", std::move(devices_)}, {"ggml_env", ggml_env_json(ggml_env(policies_))}}; }

 private:
  std::vector<Evidence> stored_builds(const Subject& subject) {
    return history_ != nullptr && has_ids(subject.device) ? lineage_evidence(*history_, subject.device, subject.setup)
                                                          : std::vector<Evidence>();
  }

  Json& add(const Subject& subject, std::span<const Evidence> builds, std::string_view format) {
    const Policy& policy = policies_.emplace_back(derive_policy_among(subject, rules_, builds));
    std::vector<PlannedCase> cases;
    for (const std::string& id : question_->cases) {
      PlannedCase& planned = cases.emplace_back((*plan_)(id, subject.capabilities));
      // The planner takes what is not listed for missing, but a banner or a summary merely does not say.
      for (Result& variant : planned) {
        variant.outcome = lists_limits(subject) ? variant.outcome : Outcome::kSkipped;
      }
    }
    Json& device = devices_.emplace_back(policy_json(policy, cases));
    device["policy_text"] = policy_text(policy, cases);
    for (std::size_t index = 0; index < cases.size(); ++index) {
      add_fit(device["cases"][index], cases[index], policy);
    }
    device["format"] = format;
    device["missing"] = missing_json(subject);
    device["reported"] = nullptr;
    return device;
  }

  const Question* question_;
  std::span<const Rule> rules_;
  const CasePlanner* plan_;
  Connection* history_;
  std::vector<Policy> policies_;
  Json devices_ = Json::array();
};

}  // namespace

Json explain(const Input& input, const Question& question, std::span<const Rule> rules, const CasePlanner& plan,
             Connection* history) {
  if (question.cases.size() > kMostCasesAsked) {
    throw InputError(formatted("ask about at most {} cases at once", kMostCasesAsked));
  }
  Explainer explainer(question, rules, plan, history);
  explainer.add_runs(input.runs);
  for (const LoggedDevice& device : devices_in(input, question.given)) {
    explainer.add_report(device, input.log.errors);
  }
  return explainer.finish();
}

}  // namespace vkvet
