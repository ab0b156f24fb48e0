// The pages that list: the runs and the search.

#include <nlohmann/json.hpp>

#include "db/runs/runs.hpp"
#include "db/search/search.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kRowsOnPage = 50;

}  // namespace

Json runs_page(const PageContext& context) {
  const Request& request = context.request;
  std::vector<RunSummary> runs = list_runs(context.db, {.build = request.text("device"),
                                                        .with_retracted = true,
                                                        .after = request.text("after"),
                                                        .limit = kRowsOnPage + 1});
  const bool more = std::ssize(runs) > kRowsOnPage;
  runs.resize(std::min<std::size_t>(runs.size(), kRowsOnPage));
  return {
      {"runs", runs},
      {"pager", {{"previous", nullptr}, {"next", more ? Json(path_with(request, "after", runs.back().id)) : Json()}}}};
}

Json search_page(const PageContext& context) {
  const Request& request = context.request;
  const Search search{.terms = request.text("q"),
                      .all_versions = request.flag("versions"),
                      .offset = static_cast<std::size_t>(page_offset(request)),
                      .limit = kRowsOnPage,
                      .unreported = request.flag("unreported")};
  const SearchAnswer answer = search_capabilities(context.db, search, *context.memos.search_index(context.db));
  Json page = answer;
  for (std::size_t index = 0; index < answer.hits.size(); ++index) {
    page["devices"][index]["probed"] = probed_build(context.db, answer.hits[index].device.key).has_value();
  }
  page["pager"] = pager_json(request, kRowsOnPage, answer.total > search.offset + search.limit);
  return page;
}

}  // namespace vkvet
