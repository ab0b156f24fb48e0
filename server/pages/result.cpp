// One result in full.

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/pages/pages.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kRecentRuns = 20;

// The run whose result stands on the build. One that was only ever skipped does not stand, so then the latest.
std::string run_with_result(Connection& db, const Build& build, const std::string& id) {
  const std::vector<ResultPoint> standing = result_across_versions(db, build.lineage, id);
  if (const auto own = std::ranges::find(standing, build.key, &ResultPoint::build); own != standing.end()) {
    return own->run;
  }
  const std::vector<ResultPoint> recent = result_across_runs(db, build, id);
  if (recent.empty()) {
    throw NotFound(formatted("this driver build has no result for {:.200}", id));
  }
  return recent.front().run;
}

}  // namespace

Json result_page(const PageContext& context) {
  const Request& request = context.request;
  const std::string id = request.required("id");
  std::string run_id = request.text("run");
  if (run_id.empty()) {
    run_id = run_with_result(context.db, find_build(context.db, request.required("device")), id);
  }
  const RunSummary summary = find_run(context.db, run_id);
  const Run run = load_run_row(context.db, summary.row);
  const auto result = std::ranges::find(run.results, id, subject_of);
  if (result == run.results.end()) {
    throw NotFound(formatted("run {} has no result for {:.200}", summary.id, id));
  }
  const std::optional<Build> build = probed_build(context.db, summary.device.key);
  Json page = stored_device_json(summary.device);
  page.update({{"id", id},
               {"run", summary},
               {"result", *result},
               {"outcome", describe_outcome(*result)},
               {"seed", run.seed},
               {"command", result->engine.empty() ? Json(reproducing_command(run, *result)) : Json()},
               {"versions", build ? Json(result_across_versions(context.db, build->lineage, id)) : Json::array()},
               {"runs", build ? Json(result_across_runs(context.db, *build, id, kRecentRuns)) : Json::array()}});
  return page;
}

}  // namespace vkvet
