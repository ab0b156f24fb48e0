#pragma once

// Failures by their cause, so that a report names one fault of a driver once, however many results it breaks.

#include <span>

#include "base/json/json.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

struct FailureGroup {
  Result example;                   // The one with the smallest case.
  std::vector<std::string> ids;     // Of them all, as from subject_of(), starting with the example's.
  std::vector<std::string> blamed;  // The features that the policy denies for them.
  std::optional<Rule> rule;         // The known quirk that fits one of them.
  std::string inherited_from;       // The driver version on which the example failed, if that was another build.
};

// What a policy says of the causes of failures. Without a policy, failures go only by how they look.
class FailureCauses {
 public:
  FailureCauses() = default;
  explicit FailureCauses(const Policy& policy);

  // Groups the results that failed: those with one outcome and the same blame, or where nothing is blamed, those that
  // look alike or, of a program's, fit one rule. The largest group comes first.
  std::vector<FailureGroup> group(std::span<const Result* const> results) const;
  std::vector<FailureGroup> group(std::span<const Result> results) const;

  // Null if none of the device's rules fits the failure.
  const Rule* rule_for(const Result& failure) const;

 private:
  std::vector<std::string> blame_for(const Result& failure) const;

  std::map<std::string, std::vector<std::string>> blamed_;  // By the id of the result.
  std::vector<Rule> rules_;                                 // Those that apply, and then those that may.
};

// The failures that stand in the policy, and after them the inherited ones.
std::vector<FailureGroup> group_faults(const Policy& policy);

// "matmul/...@coopmat, and 20 more like it".
std::string describe_members(const FailureGroup& group);

// A line each: the example's outcome and detail; then, if there are any, its origin, the blame and the rule.
std::vector<std::string> describe_cause(const FailureGroup& group);

// "Fits the rule NAME: its symptom. Fixed in driver 25.3.0."
std::string describe_fit(const Rule& rule);

// An indented paragraph for each of the first few groups.
std::string failure_groups_text(std::span<const FailureGroup> groups, std::string_view indent = "  ");

// {"outcome", "detail", "results": [ID], "blamed": [], "rule", "inherited_from"}. The last two may be null.
void to_json(Json& json, const FailureGroup& group);

}  // namespace vkvet
