#pragma once

// The dashboard. A page is a function that returns JSON, and the template of its name in web/templates.

#include "db/runs/builds.hpp"
#include "server/http/http.hpp"
#include "server/memos.hpp"
#include "workflows/explain/explain.hpp"

namespace vkvet {

// What a page is made from.
struct Visit {
  const Request& request;
  Connection& db;
  std::span<const Rule> rules;
  const CasePlanner& plan;
  Memos& memos;
};

Json overview_page(const Visit& visit);
Json matrix_page(const Visit& visit);
Json device_page(const Visit& visit);
Json results_page(const Visit& visit);
Json result_page(const Visit& visit);
Json runs_page(const Visit& visit);
Json compare_page(const Visit& visit);
Json rules_page(const Visit& visit);
Json search_page(const Visit& visit);
Json explain_page(const Visit& visit);

// The rest is what the pages share.

std::shared_ptr<const StoredCapabilities> capabilities_of(const Visit& visit, const StoredDevice& device);

// From the measurements of the build and its line; for a device that was only reported, from the rules alone.
std::shared_ptr<const Policy> policy_of(const Visit& visit, const StoredDevice& device);

// {"key", "device", "setup"}
Json stored_device_json(const StoredDevice& device);

// {"previous", "next"}: the addresses of the pages beside this one, or null.
Json pager_json(const Request& request, std::int64_t page_items, bool more);

}  // namespace vkvet
