#include <algorithm>

#include "probe/stages/stages.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr int kMostTries = 60;

bool fails_alike(DeviceProbe& probe, const std::string& case_id, const Result& failed) {
  const std::optional<Result> planned = probe.planned_result(case_id, failed.variant);
  if (!planned || planned->outcome == Outcome::kUnsupported || probe.as_skipped(*planned)) {
    return false;
  }
  const Result result = probe.attempt(probe.job_for(*planned));
  if (result.outcome != failed.outcome && resets_gpu(result.outcome)) {
    probe.record(result);
  }
  return result.outcome == failed.outcome;
}

std::string smallest_failing_case(DeviceProbe& probe, const Result& failed) {
  std::string smallest = failed.case_id;
  std::vector<std::string> candidates = smaller_cases(smallest);
  for (int tries = 0; !candidates.empty() && tries < kMostTries; ++tries) {
    if (fails_alike(probe, candidates.front(), failed)) {
      smallest = candidates.front();
      candidates = smaller_cases(smallest);
    } else {
      candidates.erase(candidates.begin());
    }
  }
  return smallest;
}

void shrink(DeviceProbe& probe, Result failed) {
  const std::string smallest = smallest_failing_case(probe, failed);
  if (smallest != failed.case_id) {
    failed.detail += "; shrunk to " + smallest;
    // All its variants, since blame needs those that pass.
    probe.judge_variants(smallest, [](const Result&) { return true; });
  }
  probe.record(failed);
}

}  // namespace

void shrink_failures(DeviceProbe& probe) {
  if (probe.request().suite_kind() != Suite::kFull) {
    return;
  }
  probe.set_stage("shrinking");
  const std::vector<std::string> fixed_cases = suite_cases(Suite::kStandard, probe.request().seed);
  std::set<std::pair<std::string, std::string>> shrunk;  // One failure of each variant of a family is enough.
  for (const Result& failed : std::vector(probe.results())) {
    const bool may_repeat = probe.settings().risky || !resets_gpu(failed.outcome);
    const bool was_drawn = std::ranges::count(fixed_cases, failed.case_id) == 0 && !is_shader_case(failed.case_id);
    if (is_failure(failed.outcome) && may_repeat && was_drawn && !shrunk.contains({failed.family, failed.variant})) {
      shrunk.emplace(failed.family, failed.variant);
      shrink(probe, failed);
    }
  }
}

}  // namespace vkvet
