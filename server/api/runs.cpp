#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/purge.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/run_files.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/routes.hpp"
#include "server/service.hpp"

namespace vkvet {
namespace {

std::vector<std::string> purged_among(Connection& db, std::vector<std::string> ids) {
  std::erase_if(ids, [&](const std::string& id) { return !is_purged(db, id); });
  return ids;
}

Response upload(Service& service, Request& request) {
  std::vector<Run> runs = parse_runs_document(std::move(request.body));
  if (runs.empty()) {
    throw InputError("the document holds no run");
  }
  std::vector<std::string> ids(runs.size());
  std::ranges::transform(runs, ids.begin(), &Run::id);
  // Before storing, after which nothing may fail.
  const std::vector<std::string> purged = purged_among(service.history.read(), ids);
  const std::size_t stored = store_runs(service.history, std::move(runs), request.token->row);
  service.metrics.runs_stored += stored;
  return json_response({{"runs", ids}, {"stored", stored}, {"purged", purged}}, stored > 0 ? kCreated : kOk);
}

// Pages by the last run's id, so that uploads meanwhile neither repeat nor hide one.
Response list(Service& service, const Request& request) {
  std::vector<RunSummary> runs = list_runs(service.history.read(), {.build = request.text("device"),
                                                                    .model = request.text("model"),
                                                                    .lineage = request.text("line"),
                                                                    .driver = request.text("driver"),
                                                                    .version = request.text("version"),
                                                                    .suite = request.text("suite"),
                                                                    .token = request.text("token"),
                                                                    .with_retracted = request.flag("retracted"),
                                                                    .after = request.text("after"),
                                                                    .limit = page_size(request) + 1});
  Json next;
  if (std::cmp_greater(runs.size(), page_size(request))) {
    runs.pop_back();
    next = path_with(request, "after", runs.back().id);
  }
  return json_response({{"runs", runs}, {"next", next}});
}

Response show(Service& service, const Request& request) {
  const Transaction db = service.history.read();
  const RunSummary summary = find_run(db, request.text("run"));
  return {.type = "application/json",
          .body = dump_run_document(load_run_row(db, summary.row), {{"summary", summary}}) + "\n"};
}

Response results(Service& service, const Request& request) {
  return results_response(request, load_run(service.history.read(), request.text("run")).results);
}

void require_owner(const Token& token, const std::optional<std::string>& uploader) {
  if (!token.admin && uploader != token.name) {
    throw HttpError(kForbidden, "only an admin token may retract what another token uploaded");
  }
}

std::string reason(const Request& request) {
  const std::string given = request.text("reason");
  return formatted("by {}{}{}", request.token->name, given.empty() ? "" : ": ", given);
}

Response retract(Service& service, const Request& request) {
  Transaction db = service.history.write();
  const RunSummary run = find_run(db, request.text("run"));
  require_owner(*request.token, run.token);
  const auto ids = retract_run(db, run.id, reason(request));
  db.commit();
  return json_response({{"retracted", ids}});
}

Response retract_token(Service& service, const Request& request) {
  require_owner(*request.token, request.text("token"));
  Transaction db = service.history.write();
  const auto ids = retract_token_runs(db, request.text("token"), reason(request));
  db.commit();
  return json_response({{"retracted", ids}});
}

Response purge(Service& service, const Request& request) {
  if (!request.token->admin) {
    throw HttpError(kForbidden, "only an admin token may purge a run");
  }
  return json_response({{"purged", purge_run(service.history, request.text("run"))}});
}

}  // namespace

Response results_response(const Request& request, const std::vector<Result>& results) {
  const std::string outcome = request.text("outcome");
  if (!outcome.empty() && outcome != "failed" && std::ranges::count(kOutcomeNames, outcome) == 0) {
    throw InputError("`outcome` must be failed, or one of " + join(kOutcomeNames));
  }
  const std::string glob = request.text("case");
  const std::int64_t size = page_size(request);
  std::int64_t to_skip = page_offset(request);
  Json items = Json::array();
  for (const Result& result : results) {
    const bool wanted = (outcome.empty() ||
                         (outcome == "failed" ? is_failure(result.outcome) : outcome == to_string(result.outcome))) &&
                        (glob.empty() || matches_glob(glob, result.case_id) || matches_glob(glob, result.id()));
    if (wanted && --to_skip < 0 && std::cmp_less_equal(items.size(), size)) {
      items.push_back(result);
    }
  }
  return page_response(request, "results", std::move(items));
}

std::vector<Route> run_routes() {
  return {{.method = "POST", .path = "/api/v1/runs", .handler = upload, .needs_token = true, .takes_runs = true},
          {"GET",
           "/api/v1/runs",
           list,
           {"device", "model", "line", "driver", "version", "suite", "token", "retracted", "after", "limit"}},
          {"GET", "/api/v1/runs/{run}", show},
          {"GET", "/api/v1/runs/{run}/results", results, {"outcome", "case", "offset", "limit"}},
          {.method = "POST",
           .path = "/api/v1/runs/{run}/retract",
           .handler = retract,
           .query = {"reason"},
           .needs_token = true},
          {.method = "POST", .path = "/api/v1/runs/{run}/purge", .handler = purge, .needs_token = true},
          {.method = "POST",
           .path = "/api/v1/tokens/{token}/retract",
           .handler = retract_token,
           .query = {"reason"},
           .needs_token = true}};
}

}  // namespace vkvet
