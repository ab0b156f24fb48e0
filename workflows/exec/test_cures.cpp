#include "workflows/exec/test_cures.hpp"

#include <algorithm>
#include <ranges>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "engines/engine.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// The file that says when a cure was dropped.
fs::path drop_marker(const fs::path& data_folder, const std::string& id) {
  return settings_folder(data_folder) / (id + ".dropped");
}

bool is_dropped(const fs::path& data_folder, const SavedSettings& cure) {
  constexpr std::size_t kMostMarkerBytes = 64;
  const fs::path marker = drop_marker(data_folder, cure.id);
  std::error_code closed;
  return fs::exists(marker, closed) && read_file(marker, kMostMarkerBytes) >= cure.saved;
}

bool has_engine_tests(Connection& db, const Device& device) {
  return std::ranges::any_of(all_engines(), [&](const Engine* engine) {
    return !list_runs(db, {.model = model_key(device), .suite = std::string(engine->name()), .limit = 1}).empty();
  });
}

// The builds of the subject's lineage, its own last. Every `exec` asks, so none is read if none can have a cure.
std::vector<Evidence> builds_of_lineage(const fs::path& data_folder, const Subject& subject) {
  if (!History::exists(data_folder)) {
    return {};
  }
  std::vector<Evidence> builds;
  try {
    History history(data_folder, History::access_to(data_folder));
    const Transaction db = history.read();
    if (has_engine_tests(db, subject.device)) {
      builds = lineage_evidence(db, subject.device, subject.setup);
    }
  } catch (const InputError&) {
    return {};  // refreshed_policy_file() has warned of it, and the policy has the cures of its own build.
  }
  const std::string own = build_key(subject.device, subject.setup);
  std::ranges::sort(builds, {}, [&](const Evidence& build) { return std::pair(build.key() == own, build.last); });
  return builds;
}

// For each test, the evidence of the last build that ran it, with that test alone.
std::vector<Evidence> newest_tests(const std::vector<Evidence>& builds) {
  std::map<std::string, Evidence> by_test;
  for (const Evidence& build : builds) {
    for (const auto& [test, note] : build.engines) {
      by_test[test] = {.subject = build.subject, .last = note.when, .engines = {{test, note}}};
    }
  }
  std::vector<Evidence> tests;
  std::ranges::move(std::views::values(by_test), std::back_inserter(tests));
  return tests;
}

std::vector<SavedSettings> cures_of(const Policy& policy, Stamp found) {
  const Subject& subject = policy.subject;
  std::vector<SavedSettings> cures;
  for (const Engine* engine : all_engines()) {
    for (const auto& [settings, reason] : cures_in(policy, *engine)) {
      cures.push_back({.purpose = Purpose::kCure,
                       .engine = std::string(engine->name()),
                       .device = subject.device,
                       .setup = subject.setup,
                       .settings = settings,
                       .reason = reason,
                       .id = settings_id(lineage_key(subject.device, subject.setup) + describe(settings)),
                       .saved = format_stamp(found)});
    }
  }
  return cures;
}

}  // namespace

std::vector<SavedSettings> cures_from_engine_tests(const fs::path& data_folder, const Policy& policy) {
  std::map<std::string, SavedSettings> by_id;
  // The policy may also hold cures that were pulled from a server. It does not say when they were found.
  for (SavedSettings& cure : cures_of(policy, 0)) {
    by_id[cure.id] = cure;
  }
  for (const Evidence& test : newest_tests(builds_of_lineage(data_folder, policy.subject))) {
    for (const SavedSettings& cure : cures_of(derive_policy(test.subject, {}, test), test.last)) {
      SavedSettings& known = by_id.try_emplace(cure.id, cure).first->second;
      known.saved = std::max(known.saved, cure.saved);
    }
  }
  std::vector<SavedSettings> cures;
  std::ranges::copy_if(std::views::values(by_id), std::back_inserter(cures),
                       [&](const SavedSettings& cure) { return !is_dropped(data_folder, cure); });
  return cures;
}

void drop_test_cure(const fs::path& data_folder, const std::string& id) {
  create_settings_folder(data_folder);
  write_file(drop_marker(data_folder, id), utc_now());
}

}  // namespace vkvet
