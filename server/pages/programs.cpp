// What a device's page shows of other programs.

#include "server/pages/programs.hpp"

#include <nlohmann/json.hpp>

#include "db/runs/runs.hpp"
#include "quirks/compare/comparison.hpp"
#include "server/pages/causes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kLatestChecks = 5;

Json failures_json(Connection& db, const Build& build, const Policy& policy) {
  const Run standing = standing_results(db, build);
  std::vector<const Result*> of_programs;
  for (const Result& result : standing.results) {
    if (!result.engine.empty()) {
      of_programs.push_back(&result);
    }
  }
  return result_causes_json(policy, of_programs, "device=" + build.key);
}

Json checks_json(Connection& db, const Build& build) {
  Json checks = Json::array();
  for (const RunSummary& check : list_runs(db, {.build = build.key, .suite = "check", .limit = kLatestChecks})) {
    std::map<std::string, std::size_t> findings;
    for (const Result& result : load_run_row(db, check.row).results) {
      ++findings[finding_of(result)];
    }
    findings.erase("");
    checks.push_back({{"id", check.id}, {"started", check.started}, {"findings", findings}});
  }
  return checks;
}

}  // namespace

Json programs_json(const PageContext& context, const Build& build, const Policy& policy) {
  Connection& db = context.db;
  return *context.memos.programs.get(build.key, lineage_stamp(db, build.lineage), [&] {
    Json engines = Json::array();
    bool has_failures = false;
    for (const auto& [name, counts] : count_engine_results(db, build.row)) {
      engines.push_back({{"name", name}, {"passed", counts.passed}, {"failed", counts.failed}});
      has_failures = has_failures || counts.failed > 0;
    }
    return Json{{"engines", engines},
                {"failures", has_failures ? failures_json(db, build, policy) : Json()},
                {"checks", checks_json(db, build)}};
  });
}

Json local_settings_json(const PageContext& context, const Device& device) {
  Json json{{"listed", Json::array()}, {"error", nullptr}};
  // A proxy may rewrite Host to loopback, and so need no --allow-host.
  for (const char* name : {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"}) {
    if (!context.request.header(name).empty()) {
      return json;
    }
  }
  try {
    for (const LocalSettings& saved : context.local_settings(device)) {
      json["listed"].push_back({{"id", saved.id},
                                {"purpose", saved.purpose},
                                {"programs", saved.programs},
                                {"settings", saved.settings},
                                {"state", saved.state},
                                {"saved", saved.saved},
                                {"speedup", saved.speedup ? Json(*saved.speedup) : Json()}});
    }
  } catch (const InputError&) {
    json["error"] = "The saved settings cannot be read: `vkvet settings` says why.";
  }
  return json;
}

}  // namespace vkvet
