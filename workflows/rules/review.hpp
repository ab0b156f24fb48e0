#pragma once

// Rules held against the devices that are stored.

#include <map>

#include "db/store/sql.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

struct ReviewedBuild {
  std::string key;
  std::string description;
  std::string reason;                // Of the rule's state there.
  std::vector<std::string> results;  // Those that pass although the rule expects them to fail.
};

struct RuleReview {
  std::vector<ReviewedBuild> reaches;
  std::vector<ReviewedBuild> may_reach;
  std::vector<ReviewedBuild> lifted;
  std::vector<ReviewedBuild> contradicted;  // It is lifted there, or has `results`.
};

using RuleReviews = std::map<std::string, RuleReview>;  // By the rule's name.

// Has an entry for every rule. `db` is null where nothing is stored.
RuleReviews review_rules(std::span<const Rule> rules, Connection* db);

}  // namespace vkvet
