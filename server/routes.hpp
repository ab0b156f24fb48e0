#pragma once

// Each group of routes has its own file. openapi.json describes those under /api/, and a test holds the two together.

#include "quirks/model/result.hpp"
#include "server/http/http.hpp"

namespace vkvet {

std::vector<Route> run_routes();
std::vector<Route> device_routes();
std::vector<Route> policy_routes();
std::vector<Route> report_routes();
std::vector<Route> operation_routes();
std::vector<Route> page_routes();

// The parameter "limit".
std::int64_t page_size(const Request& request);

// For a list that pages by "offset". `items` holds up to one more than page_size(), which tells that another page
// follows. Gives {key: [...], "next": the next page's path, or null}.
Response page_response(const Request& request, std::string_view key, Json items);
std::int64_t page_offset(const Request& request);

// A page of the results that fit the parameters "outcome" and "case".
Response results_response(const Request& request, const std::vector<Result>& results);

// The request's path and query, with one parameter replaced.
std::string path_with(const Request& request, std::string_view parameter, std::string_view value);

}  // namespace vkvet
