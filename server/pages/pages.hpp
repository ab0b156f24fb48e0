#pragma once

// The dashboard. A page is a function that returns JSON, and the template of its name in web/templates.

#include "db/runs/builds.hpp"
#include "server/http/http.hpp"
#include "server/memos.hpp"
#include "server/settings_advice.hpp"
#include "workflows/explain/explain.hpp"

namespace vkvet {

// What a page is made from.
struct PageContext {
  const Request& request;
  Connection& db;
  std::span<const Rule> rules;
  const CasePlanner& plan;
  const SettingsAdviser& advise;
  const LocalSettingsReader& local_settings;
  Memos& memos;
};

Json overview_page(const PageContext& context);
Json matrix_page(const PageContext& context);
Json device_page(const PageContext& context);
Json results_page(const PageContext& context);
Json result_page(const PageContext& context);
Json runs_page(const PageContext& context);
Json compare_page(const PageContext& context);
Json rules_page(const PageContext& context);
Json search_page(const PageContext& context);
Json explain_page(const PageContext& context);

// The rest is what the pages share.

std::shared_ptr<const StoredCapabilities> capabilities_of(const PageContext& context, const StoredDevice& device);

// From the measurements of the build and its lineage; for a device that was only reported, from the rules alone.
std::shared_ptr<const Policy> policy_of(const PageContext& context, const StoredDevice& device);

// In the order of list_builds(). `terms` are those of a search, and may be empty.
std::vector<ListedBuild> probed_builds_matching(const PageContext& context, const std::string& terms);

// [{"programs", "lines": [{"command", "reasons"}]}]
Json advice_json(std::span<const SettingsAdvice> advice);

// {"key", "device", "setup"}
Json stored_device_json(const StoredDevice& device);

// {"previous", "next"}: the addresses of the pages beside this one, or null.
Json pager_json(const Request& request, std::int64_t page_items, bool more);

}  // namespace vkvet
