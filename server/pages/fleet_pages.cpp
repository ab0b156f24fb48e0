// The pages that list: the overview, the runs and the search.

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/reports/search.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/runs.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kLinesOnPage = 20;
constexpr std::int64_t kLatestRuns = 8;
constexpr std::int64_t kRowsOnPage = 50;

}  // namespace

Json overview_page(const Visit& visit) {
  std::vector<LineChanges> lines = list_line_changes(visit.db, kLinesOnPage + 1, page_offset(visit.request));
  Json page{{"totals", fleet_totals(visit.db)},
            {"lines", Json::array()},
            {"runs", list_runs(visit.db, {.limit = kLatestRuns})},
            {"pager", pager_json(visit.request, kLinesOnPage, std::ssize(lines) > kLinesOnPage)}};
  lines.resize(std::min<std::size_t>(lines.size(), kLinesOnPage));
  for (const LineChanges& line : lines) {
    // A driver that was always broken changes nothing, and must still be seen.
    page["lines"].emplace_back(line)["latest_run"] = list_runs(visit.db, {.build = line.newest.key, .limit = 1}).at(0);
  }
  return page;
}

Json runs_page(const Visit& visit) {
  const Request& request = visit.request;
  std::vector<RunSummary> runs = list_runs(visit.db, {.build = request.text("device"),
                                                      .with_retracted = true,
                                                      .after = request.text("after"),
                                                      .limit = kRowsOnPage + 1});
  const bool more = std::ssize(runs) > kRowsOnPage;
  runs.resize(std::min<std::size_t>(runs.size(), kRowsOnPage));
  return {
      {"runs", runs},
      {"pager", {{"previous", nullptr}, {"next", more ? Json(path_with(request, "after", runs.back().id)) : Json()}}}};
}

Json search_page(const Visit& visit) {
  const std::int64_t offset = page_offset(visit.request);
  const Search search{visit.request.text("q"), visit.request.flag("versions"), static_cast<std::size_t>(offset),
                      kRowsOnPage};
  Json page = search_capabilities(visit.db, search, *visit.memos.search_index(visit.db));
  for (Json& hit : page["devices"]) {
    hit["probed"] = probed_build(visit.db, hit.at("key")).has_value();
  }
  page["pager"] = pager_json(visit.request, kRowsOnPage, page.at("total") > offset + kRowsOnPage);
  return page;
}

}  // namespace vkvet
