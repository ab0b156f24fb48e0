#include "server/routes.hpp"

#include <nlohmann/json.hpp>

#include "base/core/embedded.hpp"
#include "base/text/text.hpp"
#include "server/service.hpp"

namespace vkvet {

const EmbeddedFiles& api_description();

namespace {

Response health(Service& service, const Request& /*request*/) {
  service.history.read()->integer("SELECT max(row) FROM runs");
  return json_response({{"status", "ok"}});
}

Response metrics(Service& service, const Request& /*request*/) {
  return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = service.metrics.text()};
}

Response description(Service& /*service*/, const Request& /*request*/) {
  return {.type = "application/json", .body = std::string(api_description().at("openapi.json"))};
}

}  // namespace

std::vector<Route> operation_routes() {
  return {{.method = "GET", .path = "/healthz", .handler = health, .instant = true},
          {.method = "GET", .path = "/metrics", .handler = metrics, .instant = true},
          {"GET", "/api/v1/openapi.json", description}};
}

std::int64_t page_size(const Request& request) { return request.number("limit", 100, 1, 1000); }

std::int64_t page_offset(const Request& request) { return request.number("offset", 0, 0, 1'000'000'000); }

Response page_response(const Request& request, std::string_view key, Json items) {
  Json page{{"next", nullptr}};
  if (std::cmp_greater(items.size(), page_size(request))) {
    items.erase(items.end() - 1);
    page["next"] = path_with(request, "offset", std::to_string(page_offset(request) + page_size(request)));
  }
  page[key] = std::move(items);
  return json_response(page);
}

std::string path_with(const Request& request, std::string_view parameter, std::string_view value) {
  std::vector<std::string> query;
  for (const auto& [name, given] : request.query) {
    if (name != parameter) {
      query.push_back(concat(url_encoded(name), "=", url_encoded(given)));
    }
  }
  query.push_back(concat(parameter, "=", url_encoded(value)));
  return concat(request.path, "?", join(query, "&"));
}

}  // namespace vkvet
