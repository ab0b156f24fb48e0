#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/reports/search.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/model/feature.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kColumns = 8;
constexpr std::size_t kMostVariantRows = 300;

struct Column {
  StoredDevice device;
  std::shared_ptr<const Policy> policy;
};

// One more than a page holds, if there are more.
std::vector<StoredDevice> chosen_devices(const Visit& visit) {
  const Request& request = visit.request;
  const std::string terms = request.text("q");
  const std::string line = request.text("line");
  const bool all_versions = request.flag("versions") || !line.empty();
  std::vector<StoredDevice> devices;
  if (request.flag("reported")) {
    const Search search{terms, all_versions, static_cast<std::size_t>(page_offset(request)), kColumns + 1};
    const Json found = search_capabilities(visit.db, search, *visit.memos.search_index(visit.db));
    for (const Json& hit : found.at("devices")) {
      devices.push_back(find_device(visit.db, hit.at("key").get<std::string>()));
    }
    return devices;
  }
  BuildFilter filter{.line = line, .newest = !all_versions, .offset = page_offset(request), .limit = kColumns + 1};
  (driver_id_named(terms) ? filter.driver : filter.name) = terms;
  std::ranges::move(list_builds(visit.db, filter), std::back_inserter(devices));
  return devices;
}

// A device that was never probed has no results to show; its own page names the rules.
Json cell_json(const Column& column, const Decision& decision, std::string_view results_filter) {
  Json cell = decision_json(decision);
  cell["evidence"] = column.policy->probed != 0 ? concat("/results?device=", column.device.key, results_filter)
                                                : concat("/device?key=", column.device.key);
  return cell;
}

class Rows {
 public:
  Rows(std::span<const Column> columns, bool only_differences)
      : columns_(columns), only_differences_(only_differences) {}

  void add(Json& rows, std::string_view name, std::string_view results_filter, auto decide) const {
    Json cells = Json::array();
    bool differs = false;
    for (const Column& column : columns_) {
      const Json& cell = cells.emplace_back(cell_json(column, decide(*column.policy), results_filter));
      differs = differs || cell.at("verdict") != cells.front().at("verdict");
    }
    if (differs || !only_differences_) {
      rows.push_back({{"name", name}, {"cells", std::move(cells)}});
    }
  }

 private:
  std::span<const Column> columns_;
  bool only_differences_;
};

// The features of each variant of each family that some column measured.
using Variants = std::map<std::string, std::map<std::string, std::vector<std::string>>>;

Variants measured_variants(std::span<const Column> columns) {
  Variants all;
  for (const Column& column : columns) {
    for (const auto& [family, policy] : column.policy->families) {
      for (const VariantPolicy& variant : policy.variants) {
        all[family].try_emplace(variant.name, variant.features);
      }
    }
  }
  return all;
}

std::string kernel_of(const std::string& family) { return std::string(text_before(family, '/')); }

}  // namespace

Json matrix_page(const Visit& visit) {
  std::vector<StoredDevice> devices = chosen_devices(visit);
  Json page{{"columns", Json::array()},
            {"groups", Json::array()},
            {"rows_left_out", 0},
            {"pager", pager_json(visit.request, kColumns, std::ssize(devices) > kColumns)}};
  devices.resize(std::min<std::size_t>(devices.size(), kColumns));
  std::vector<Column> columns;
  for (const StoredDevice& device : devices) {
    columns.push_back({device, policy_of(visit, device)});
    page["columns"].emplace_back(stored_device_json(device))["probed"] = columns.back().policy->probed != 0;
  }
  const Rows maker(columns, visit.request.flag("differences"));
  const auto add_group = [&](std::string_view name, Json rows) {
    if (!rows.empty()) {
      page["groups"].push_back({{"name", name}, {"rows", std::move(rows)}});
    }
  };

  Json features = Json::array();
  for (const Feature& feature : kFeatures) {
    maker.add(features, feature.name, concat("&feature=", feature.name),
              [&](const Policy& policy) { return policy.features.find(feature.name)->second; });
  }
  add_group("Features", std::move(features));

  const std::string kernel = visit.request.text("kernel");
  std::set<std::string> kernels;
  std::size_t shown = 0;
  std::size_t left_out = 0;
  for (const auto& [family, variants] : measured_variants(columns)) {
    kernels.insert(kernel_of(family));
    if (!kernel.empty() && kernel != kernel_of(family)) {
      continue;
    }
    Json rows = Json::array();
    for (const auto& [variant, needs] : variants) {
      if (shown + rows.size() >= kMostVariantRows) {
        ++left_out;
        continue;
      }
      maker.add(rows, variant, concat("&family=", url_encoded(family)),
                [&](const Policy& policy) { return decide_variant(policy, family, variant, needs); });
    }
    shown += rows.size();
    add_group(family, std::move(rows));
  }
  page["kernels"] = kernels;
  page["rows_left_out"] = left_out;
  return page;
}

}  // namespace vkvet
