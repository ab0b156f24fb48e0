#include <nlohmann/json.hpp>

#include "db/runs/builds.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/runs.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/routes.hpp"
#include "server/service.hpp"

namespace vkvet {
namespace {

Response list(Service& service, const Request& request) {
  return page_response(request, "devices",
                       list_builds(service.history.read(), {.model = request.text("model"),
                                                            .lineage = request.text("line"),
                                                            .driver = request.text("driver"),
                                                            .version = request.text("version"),
                                                            .name = request.text("name"),
                                                            .newest = request.flag("newest"),
                                                            .offset = page_offset(request),
                                                            .limit = page_size(request) + 1}));
}

Response show(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  const Build build = find_build(db, request.text("device"));
  const auto previous = previous_build(db, build);
  Json json = build;
  json["previous"] = previous ? Json(previous->key) : Json();
  json["capabilities"] = load_run_row(db, list_runs(db, {.build = build.key, .limit = 1}).at(0).row).capabilities;
  return json_response(json);
}

Response results(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  return results_response(request, standing_results(db, find_build(db, request.text("device"))).results);
}

Response history(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  const Build build = find_build(db, request.text("device"));
  const std::string id = request.required("result");
  return json_response({{"versions", result_across_versions(db, build.lineage, id)},
                        {"runs", result_across_runs(db, build, id, page_size(request))}});
}

Run side(Connection& db, const std::string& name, Json& shown) {
  auto [run, is_one_run] = compared_side(db, name);
  shown = {{"run", is_one_run ? Json(run.id) : Json()}, {"device", run.device}, {"setup", run.setup}};
  return std::move(run);
}

Response compare(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  Json json;
  const Run before = side(db, request.required("before"), json["before"]);
  const Run after = side(db, request.required("after"), json["after"]);
  json["changes"] = compare_runs(before, after);
  return json_response(json);
}

Response changes(Service& service, const Request& request) {
  return page_response(request, "lines",
                       list_lineage_changes(service.history.read(), page_size(request) + 1, page_offset(request)));
}

}  // namespace

std::vector<Route> device_routes() {
  return {{"GET", "/api/v1/devices", list, {"model", "line", "driver", "version", "name", "newest", "offset", "limit"}},
          {"GET", "/api/v1/devices/{device}", show},
          {"GET", "/api/v1/devices/{device}/results", results, {"outcome", "case", "offset", "limit"}},
          {"GET", "/api/v1/devices/{device}/history", history, {"result", "limit"}},
          {"GET", "/api/v1/comparison", compare, {"before", "after"}},
          {"GET", "/api/v1/changes", changes, {"offset", "limit"}}};
}

}  // namespace vkvet
