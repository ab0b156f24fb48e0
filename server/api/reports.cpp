#include <nlohmann/json.hpp>

#include "db/search/search.hpp"
#include "server/routes.hpp"
#include "server/service.hpp"

namespace vkvet {
namespace {

Response search(Service& service, const Request& request) {
  const std::int64_t offset = page_offset(request);
  const std::int64_t limit = page_size(request);
  const Search wanted{.terms = request.text("q"),
                      .all_versions = request.flag("versions"),
                      .offset = static_cast<std::size_t>(offset),
                      .limit = static_cast<std::size_t>(limit),
                      .unreported = request.flag("unreported")};
  const Transaction db = service.history.read();
  Json found = search_capabilities(db, wanted, *service.memos.search_index(db));
  found["next"] =
      found.at("total") > offset + limit ? Json(path_with(request, "offset", std::to_string(offset + limit))) : Json();
  return json_response(found);
}

Response explain_report(Service& service, const Request& request) {
  Input input;
  add_bytes(input, request.body);
  const Question question{
      request.texts("case"),
      {request.text("device"), request.text("driver"), request.text("driver_version"), request.text("os")}};
  const Transaction db = service.history.read();
  return json_response(explanation_json(explain(input, question, {service.rules, service.plan, {db.operator->()}})));
}

}  // namespace

std::vector<Route> report_routes() {
  return {{"GET", "/api/v1/search", search, {"q", "versions", "unreported", "offset", "limit"}},
          {"POST", "/api/v1/explain", explain_report, {"case", "device", "driver", "driver_version", "os"}}};
}

}  // namespace vkvet
