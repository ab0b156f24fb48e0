#include "server/pages/pages.hpp"

#include <nlohmann/json.hpp>

#include "base/core/embedded.hpp"
#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/fleet.hpp"
#include "db/runs/policy_store.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/pages/render.hpp"
#include "server/refusal.hpp"
#include "server/routes.hpp"
#include "server/service.hpp"

namespace vkvet {

const EmbeddedFiles& web_assets();
const EmbeddedFiles& chart_assets();

namespace {

struct Page {
  std::string_view name;
  Json (*make)(const PageContext&);
};

constexpr Page kPages[] = {{"overview", overview_page}, {"matrix", matrix_page}, {"device", device_page},
                           {"results", results_page},   {"result", result_page}, {"runs", runs_page},
                           {"compare", compare_page},   {"rules", rules_page},   {"search", search_page},
                           {"explain", explain_page}};

Response answer(const Page& page, Service& service, const Request& request) {
  const bool as_json = request.text("format") == "json";
  try {
    Json data = page.make({request, service.history.read(), service.rules, service.plan, service.advise,
                           service.local_settings, service.memos});
    return as_json ? json_response(data) : html_response(request, page.name, std::move(data));
  } catch (const InputError& error) {
    if (as_json) {
      throw;
    }
    // The page with a pasted report keeps it.
    const std::string_view name = request.method == "POST" ? page.name : "error";
    return html_response(request, name, {{"error", error.what()}}, status_for(std::current_exception()));
  }
}

Response asset(Service& /*service*/, const Request& request) {
  static const std::map<std::string, std::string> kTypes{
      {".css", "text/css; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"}, {".svg", "image/svg+xml"}};
  const std::string name = request.text("name");
  for (const EmbeddedFiles* files : {&web_assets(), &chart_assets()}) {
    if (const auto found = files->find(name); found != files->end()) {
      const auto type = kTypes.find(std::filesystem::path(name).extension());
      return cacheable(
          request, content_hash(found->second),
          {.type = type != kTypes.end() ? type->second : "text/plain", .body = std::string(found->second)});
    }
  }
  throw NotFound("there is no such asset");
}

}  // namespace

std::vector<Route> page_routes() {
  std::vector<Route> routes{{.method = "GET", .path = "/assets/{name}", .handler = asset, .instant = true}};
  for (const Page& page : kPages) {
    const Handler handler = [&page](Service& service, const Request& request) {
      return answer(page, service, request);
    };
    const std::string path = page.name == "overview" ? "/" : concat("/", page.name);
    routes.push_back({"GET", path, handler});
    if (page.name == "explain") {
      routes.push_back({.method = "POST", .path = path, .handler = handler, .takes_form = true});
    }
  }
  return routes;
}

std::shared_ptr<const StoredCapabilities> capabilities_of(const PageContext& context, const StoredDevice& device) {
  return context.memos.capabilities.get(device.key, reports_generation(context.db),
                                        [&] { return load_capabilities(context.db, device.row); });
}

std::shared_ptr<const Policy> policy_of(const PageContext& context, const StoredDevice& device) {
  if (const std::optional<Build> build = probed_build(context.db, device.key)) {
    return context.memos.policy(context.db, *build, context.rules);
  }
  const Subject subject{device.device, device.setup, capabilities_of(context, device)->capabilities};
  return std::make_shared<const Policy>(
      derive_policy_among(subject, context.rules, lineage_evidence(context.db, device.device, device.setup)));
}

std::vector<ListedBuild> probed_builds_matching(const PageContext& context, const std::string& terms) {
  std::vector<ListedBuild> builds = list_build_rows(context.db);
  if (!terms.empty()) {
    const Search search{.terms = terms, .all_versions = true};
    std::vector<std::int64_t> rows = matching_rows(context.db, search, *context.memos.search_index(context.db));
    std::ranges::sort(rows);
    std::erase_if(builds, [&](const ListedBuild& build) { return !std::ranges::binary_search(rows, build.row); });
  }
  return builds;
}

Json advice_json(std::span<const SettingsAdvice> advice) {
  Json json = Json::array();
  for (const SettingsAdvice& family : advice) {
    Json lines = Json::array();
    for (const auto& [command, reasons] : family.lines) {
      lines.push_back({{"command", command}, {"reasons", reasons}});
    }
    json.push_back({{"programs", family.programs}, {"lines", lines}});
  }
  return json;
}

Json stored_device_json(const StoredDevice& device) {
  return {{"key", device.key}, {"device", device.device}, {"setup", device.setup}};
}

Json pager_json(const Request& request, std::int64_t page_items, bool more) {
  const std::int64_t offset = page_offset(request);
  const auto page_at = [&](std::int64_t start) { return path_with(request, "offset", std::to_string(start)); };
  return {{"previous", offset > 0 ? Json(page_at(std::max<std::int64_t>(offset - page_items, 0))) : Json()},
          {"next", more ? Json(page_at(offset + page_items)) : Json()}};
}

}  // namespace vkvet
