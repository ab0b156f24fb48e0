#include "quirks/compare/transitions.hpp"

#include <nlohmann/json.hpp>

#include "quirks/evidence/fault.hpp"

namespace vkvet {
namespace {

// One result across a lineage: its outcome on each build that it failed on.
struct Failures {
  std::string family;
  std::map<const Evidence*, Outcome> outcomes;
};

bool passed(const Evidence& build, const std::string& family, const Transition& result) {
  const VariantEvidence* variant = build.find_variant(family, result.variant);
  return variant != nullptr && variant->find_pass_origin(result.case_id) != nullptr;
}

void follow(const Transition& result, const Failures& failures, std::span<const Evidence* const> lineage,
            std::vector<Transition>& transitions) {
  Transition open = result;
  std::vector<const Evidence*> untested;
  const auto close = [&](const Evidence* good) {
    if (open.first_bad != nullptr) {
      open.first_fixed = good;
      open.untested_after = untested;
      transitions.push_back(open);
    }
    open = result;
    open.last_good = good;
  };
  for (const Evidence* build : lineage) {
    if (const auto failure = failures.outcomes.find(build); failure != failures.outcomes.end()) {
      if (open.first_bad == nullptr) {
        open.first_bad = build;
        open.outcome = failure->second;
        open.untested_before = untested;
      }
      open.last_bad = build;
    } else if (passed(*build, failures.family, result)) {
      close(build);
    } else {
      untested.push_back(build);
      continue;
    }
    untested.clear();
  }
  close(nullptr);
}

Json build_json(const Evidence* build) {
  if (build == nullptr) {
    return {};
  }
  const auto version = driver_version(build->subject.device);
  return {{"build", build->key()},
          {"version", version ? Json(version->text) : Json()},
          {"info", build->subject.device.driver_info}};
}

Json builds_json(const std::vector<const Evidence*>& builds) {
  Json list = Json::array();
  std::ranges::transform(builds, std::back_inserter(list), build_json);
  return list;
}

}  // namespace

std::vector<Transition> find_transitions(std::span<const Evidence* const> lineage) {
  std::map<std::pair<std::string, std::string>, Failures> results;
  for (const Evidence* build : lineage) {
    for (const Fault& fault : find_faults(*build)) {
      Failures& failures = results[{fault.failure.case_id, fault.variant}];
      failures.family = fault.family;
      failures.outcomes[build] = fault.failure.outcome;
    }
  }
  std::vector<Transition> transitions;
  for (const auto& [result, failures] : results) {
    follow({result.first, result.second}, failures, lineage, transitions);
  }
  return transitions;
}

Json transition_json(const Transition& transition) {
  return {{"case", transition.case_id},
          {"variant", transition.variant},
          {"outcome", to_string(transition.outcome)},
          {"last_good", build_json(transition.last_good)},
          {"first_bad", build_json(transition.first_bad)},
          {"last_bad", build_json(transition.last_bad)},
          {"first_fixed", build_json(transition.first_fixed)},
          {"untested_before", builds_json(transition.untested_before)},
          {"untested_after", builds_json(transition.untested_after)}};
}

}  // namespace vkvet
