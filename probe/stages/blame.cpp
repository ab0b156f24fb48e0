#include <algorithm>

#include "probe/stages/stages.hpp"
#include "quirks/evidence/fault.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

// As policy would see them if it had this run alone.
std::vector<Fault> faults_of(const DeviceProbe& probe) { return find_faults(summarize(probe.entry().run)); }

// For each variant of a family, the smallest case that it failed, unless it has no feature to blame.
std::vector<Result> smallest_failures(const DeviceProbe& probe) {
  std::set<std::string> standing;
  for (const Fault& fault : faults_of(probe)) {
    standing.insert(fault.id());
  }
  std::vector<Result> failures;
  std::ranges::copy_if(probe.results(), std::back_inserter(failures), [&](const Result& result) {
    return !result.features.empty() && standing.contains(result.id());
  });
  std::ranges::stable_sort(failures, {}, &Result::size);
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Result> smallest;
  for (const Result& failed : failures) {
    if (seen.emplace(failed.family, failed.variant).second) {
      smallest.push_back(failed);
    }
  }
  return smallest;
}

void run_small_kernels(DeviceProbe& probe) {
  std::set<std::string> suspected;
  for (const Fault& fault : faults_of(probe)) {
    suspected.insert(fault.suspected.begin(), fault.suspected.end());
  }
  if (suspected.empty()) {
    return;
  }
  for (const std::string& case_id : suite_cases(Suite::kQuick, probe.request().seed)) {
    probe.judge_variants(case_id, [&](const Result& planned) { return suspected.contains(planned.decides); });
  }
}

// Whether a pass of the other variant would move the blame from a whole feature to a part of it.
bool could_spare(const Result& other, const Result& failed, const std::string& blamed) {
  const auto other_uses = [&](const std::string& feature) { return std::ranges::count(other.features, feature) > 0; };
  return other_uses(blamed) && std::ranges::any_of(failed.features, [&](const std::string& feature) {
           const auto part = parse_feature_part(feature);
           return part && part->wider().name == blamed && !other_uses(feature);
         });
}

void run_telling_variants(DeviceProbe& probe, const Result& failed, const Fault& fault) {
  probe.judge_variants(failed.case_id, [&](const Result& other) {
    const auto spares = [&](const std::string& blamed) { return could_spare(other, failed, blamed); };
    return !fault.suspected.empty() || std::ranges::any_of(fault.blamed, spares);
  });
}

}  // namespace

void narrow_blame(DeviceProbe& probe) {
  if (std::ranges::none_of(probe.results(), is_failure, &Result::outcome)) {
    return;
  }
  probe.set_stage("narrowing the blame:");
  const std::vector<Result> failures = smallest_failures(probe);
  for (const Result& failed : failures) {
    probe.judge_variants(failed.case_id, [](const Result& planned) { return planned.variant == kPortable; });
  }
  run_small_kernels(probe);
  const std::vector<Fault> faults = faults_of(probe);
  for (const Result& failed : failures) {
    if (const auto fault = std::ranges::find(faults, failed.id(), &Fault::id); fault != faults.end()) {
      run_telling_variants(probe, failed, *fault);
    }
  }
}

}  // namespace vkvet
