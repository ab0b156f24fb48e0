#include "workflows/probing/early_policy.hpp"

#include <algorithm>

#include "db/runs/policy_store.hpp"
#include "quirks/formats/rule_files.hpp"

namespace vkvet {

Policy policy_with_run(History& history, const Run& run) {
  std::vector<Evidence> builds = lineage_evidence(history.read(), run.device, run.setup);
  const auto own = std::ranges::find(builds, build_key(run.device, run.setup), &Evidence::key);
  add_run(own != builds.end() ? *own : builds.emplace_back(), summarize(run));
  return derive_policy_among({run.device, run.setup, run.capabilities}, load_rules(history.folder()), builds);
}

bool differ_in_a_verdict(const Policy& first, const Policy& second) {
  const auto agree = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.verdict == other.second.verdict;
  };
  return first.health.state != second.health.state || !std::ranges::equal(first.features, second.features, agree);
}

}  // namespace vkvet
