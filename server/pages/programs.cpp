// What a device's page shows of other programs.

#include "server/pages/programs.hpp"

#include <nlohmann/json.hpp>

#include "db/runs/runs.hpp"

namespace vkvet {

Json engines_json(const PageContext& context, const Build& build) {
  return *context.memos.engines.get(build.key, lineage_stamp(context.db, build.lineage), [&] {
    Json engines = Json::array();
    for (const auto& [name, counts] : count_engine_results(context.db, build)) {
      engines.push_back({{"name", name}, {"passed", counts.passed}, {"failed", counts.failed}});
    }
    return engines;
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
