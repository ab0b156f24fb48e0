#include "workflows/explain/measurements.hpp"

#include <algorithm>

#include "db/runs/policy_store.hpp"
#include "quirks/model/vendor.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

template <class T>
bool agrees(const std::optional<T>& reported, const std::optional<T>& stored) {
  return !reported || reported == stored;
}

bool is_same_gpu(const Device& reported, const Device& stored) {
  const bool same_model = has_ids(reported)
                              ? reported.vendor_id == stored.vendor_id && reported.device_id == stored.device_id
                              : plain_name(reported.name) == plain_name(stored.name);
  // A driver that executes nothing only poses as the GPU.
  return same_model && reported.stub == stored.stub && driver_name(reported) == driver_name(stored);
}

// Distributions patch a version, so it takes the driver's own description or its UUID to tell a build.
bool is_same_build(const Device& reported, const Device& stored) {
  const bool names_build = reported.driver_info || reported.driver_uuid || reported.pipeline_cache_uuid;
  return names_build && has_ids(reported) && agrees(reported.driver_info, stored.driver_info) &&
         agrees(reported.driver_uuid, stored.driver_uuid) &&
         agrees(reported.pipeline_cache_uuid, stored.pipeline_cache_uuid);
}

struct Candidate {
  Evidence evidence;
  bool is_pulled = true;
};

}  // namespace

const std::vector<Evidence>& Measurements::pulled_builds_of(const Device& device) {
  const auto [entry, is_new] = pulled_.try_emplace(describe(device));
  std::vector<Evidence>& builds = entry->second;
  if (is_new && !sources_.pulled.empty() && std::filesystem::exists(sources_.pulled)) {
    verify_snapshot(sources_.pulled, [&](const Evidence& build) {
      if (is_same_gpu(device, build.subject.device)) {
        builds.push_back(build);
      }
    });
  }
  return builds;
}

std::vector<MeasuredBuild> Measurements::recognise(Subject& subject) {
  const Device reported = subject.device;
  const std::optional<Version> version = driver_version(reported);
  if (!version) {
    return {};
  }
  const auto is_candidate = [&](const Device& stored, const Setup& setup) {
    return is_same_gpu(reported, stored) && driver_version(stored) == version && setup == subject.setup &&
           agrees(reported.os, stored.os);
  };
  std::map<std::string, Candidate> candidates;
  for (const Evidence& build : pulled_builds_of(reported)) {
    if (is_candidate(build.subject.device, build.subject.setup)) {
      merge(candidates[build.key()].evidence, build);
    }
  }
  const BuildFilter filter{.driver = driver_name(reported).value_or(""), .version = version->text};
  for (const Build& build :
       sources_.history != nullptr ? list_builds(*sources_.history, filter) : std::vector<Build>()) {
    const auto evidence =
        is_candidate(build.device, build.setup) ? build_evidence(*sources_.history, build.row) : std::nullopt;
    if (evidence) {
      merge(candidates[build.key].evidence, *evidence);
      candidates[build.key].is_pulled = false;
    }
  }
  const auto is_this_build = [&](const auto& entry) {
    return is_same_build(reported, entry.second.evidence.subject.device);
  };
  if (std::ranges::count_if(candidates, is_this_build) == 1) {
    subject.device = std::ranges::find_if(candidates, is_this_build)->second.evidence.subject.device;
    subject.device.name = reported.name;
    subject.device.kernel = reported.kernel;
  }
  std::vector<MeasuredBuild> builds;
  builds.reserve(candidates.size());
  for (const auto& [key, candidate] : candidates) {
    builds.push_back({.key = key,
                      .probed = candidate.evidence.last,
                      .is_pulled = candidate.is_pulled,
                      .counts = key == build_key(subject.device, subject.setup),
                      .failures = find_faults(candidate.evidence).size()});
  }
  std::ranges::stable_partition(builds, &MeasuredBuild::counts);
  return builds;
}

std::vector<Evidence> Measurements::lineage(const Subject& subject, const std::map<std::string, Evidence>& given) {
  std::map<std::string, Evidence> by_key;
  const auto add = [&](const Evidence& build) { merge(by_key[build.key()], build); };
  for (const auto& [key, build] : given) {
    if (model_key(build.subject.device) == model_key(subject.device)) {
      add(build);
    }
  }
  if (has_ids(subject.device)) {
    std::ranges::for_each(pulled_builds_of(subject.device), add);
    if (sources_.history != nullptr) {
      std::ranges::for_each(lineage_evidence(*sources_.history, subject.device, subject.setup), add);
    }
  }
  std::vector<Evidence> builds;
  builds.reserve(by_key.size());
  for (auto& [key, build] : by_key) {
    builds.push_back(std::move(build));
  }
  return builds;
}

}  // namespace vkvet
