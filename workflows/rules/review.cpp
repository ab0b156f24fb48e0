#include "workflows/rules/review.hpp"

#include <algorithm>
#include <set>

#include "db/reports/capabilities.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/matching/architecture.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

// A pass does not contradict a rule about speed, nor one that a failure on the same build confirms.
std::vector<std::string> unexpected_passes(const Rule& rule, const Policy& policy, const Evidence& evidence) {
  const auto confirms = [&](const Fault& fault) {
    const VariantEvidence& variant = evidence.families.at(fault.family).at(fault.variant);
    return denies_variant(rule, fault.family, fault.variant, variant.features);
  };
  std::vector<std::string> ids;
  if (rule.kind == "slow" || std::ranges::any_of(policy.faults, confirms)) {
    return ids;
  }
  for (const auto& [family, variants] : evidence.families) {
    for (const auto& [name, variant] : variants) {
      if (!denies_variant(rule, family, name, variant.features)) {
        continue;
      }
      for (const Pass& pass : variant.passes) {
        ids.push_back(ResultId{pass.case_id, name}.text());
      }
    }
  }
  return ids;
}

// `evidence` is empty for a device that was only reported.
void review_build(std::span<const Rule> rules, const Subject& subject, const Evidence& evidence, RuleReviews& reviews) {
  const Policy policy = derive_policy(subject, rules, evidence);
  for (const auto& [rule, state, reason] : policy.rules) {
    ReviewedBuild build{build_key(subject.device, subject.setup), describe(subject.device, subject.setup), reason};
    RuleReview& review = reviews[rule.name];
    if (state == RuleState::kMayApply) {
      review.may_reach.push_back(build);
      continue;
    }
    review.reaches.push_back(build);
    if (state == RuleState::kLifted) {
      review.lifted.push_back(build);
    }
    build.results = unexpected_passes(rule, policy, evidence);
    if (state == RuleState::kLifted || !build.results.empty()) {
      review.contradicted.push_back(build);
    }
  }
}

// Rules read capabilities only to tell architectures apart, so most devices need none loaded.
Subject reported_subject(Connection& db, const StoredDevice& stored) {
  Subject subject{stored.device, stored.setup};
  if (possible_architectures(stored.device, {}).size() > 1) {
    subject.capabilities = load_capabilities(db, stored.row).capabilities;
  }
  return subject;
}

}  // namespace

RuleReviews review_rules(std::span<const Rule> rules, Connection* db) {
  RuleReviews reviews;
  for (const Rule& rule : rules) {
    reviews.try_emplace(rule.name);
  }
  if (db == nullptr) {
    return reviews;
  }
  std::set<std::string> measured;
  for_each_evidence(*db, [&](const Evidence& build) {
    measured.insert(build.key());
    review_build(rules, build.subject, build, reviews);
  });
  for_each_device(*db, [&](const StoredDevice& stored) {
    if (!measured.contains(stored.key)) {
      review_build(rules, reported_subject(*db, stored), {}, reviews);
    }
  });
  return reviews;
}

}  // namespace vkvet
