// Verdicts on features and variants, against devices.

#include <nlohmann/json.hpp>
#include <set>

#include "base/text/text.hpp"
#include "db/runs/listings.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/model/feature.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kColumnsOnPage = 8;
constexpr std::size_t kMostVariantRows = 300;

struct Column {
  StoredDevice device;
  std::shared_ptr<const Policy> policy;
};

// The rows of `devices` for all pages: the probed builds, then on request those that were only reported.
std::vector<std::int64_t> chosen_rows(const PageContext& context, const std::string& terms) {
  const Request& request = context.request;
  const std::string lineage = request.text("line");
  const bool all_versions = request.flag("versions") || !lineage.empty();
  const std::vector<ListedBuild> builds = probed_builds_matching(context, terms);
  std::set<std::int64_t> probed;
  std::set<std::string_view> lineages;
  std::vector<std::int64_t> rows;
  for (const ListedBuild& build : builds) {
    probed.insert(build.row);
    const bool is_newest = lineages.insert(build.lineage).second;
    if ((all_versions || is_newest) && (lineage.empty() || build.lineage == lineage)) {
      rows.push_back(build.row);
    }
  }
  if (request.flag("reported") && lineage.empty()) {
    const auto found = matching_rows(context.db, {terms, all_versions}, *context.memos.search_index(context.db));
    std::ranges::copy_if(found, std::back_inserter(rows), [&](std::int64_t row) { return !probed.contains(row); });
  }
  return rows;
}

class Matrix {
 public:
  Matrix(const PageContext& context, std::span<const std::int64_t> device_rows, std::string_view row_words)
      : only_differences_(context.request.flag("differences")),
        kernel_(context.request.text("kernel")),
        row_filter_(row_words) {
    const std::size_t first = std::min<std::size_t>(device_rows.size(), page_offset(context.request));
    const auto rest = device_rows.subspan(first);
    pager_ = pager_json(context.request, kColumnsOnPage, rest.size() > kColumnsOnPage);
    for (const std::int64_t row : rest.first(std::min(rest.size(), kColumnsOnPage))) {
      const StoredDevice device = load_device(context.db, row);
      columns_.push_back({device, policy_of(context, device)});
    }
    if (!columns_.empty()) {
      add_features();
      add_variants();
    }
  }

  bool has_rows() const { return !groups_.empty(); }

  Json json() const {
    Json columns = Json::array();
    for (const auto& [device, policy] : columns_) {
      Json& column = columns.emplace_back(stored_device_json(device));
      column["probed"] = policy->probed != 0;
      column["health"] = to_string(policy->health.state);
      column["health_reason"] = policy->health.reason;
    }
    return {{"columns", columns},
            {"groups", groups_},
            {"kernels", kernels_},
            {"rows_left_out", rows_left_out_},
            {"pager", pager_}};
  }

 private:
  // A device that was never probed has no results to show; its own page names the rules.
  static Json cell_json(const Column& column, const Decision& decision, std::string_view results_filter) {
    Json cell = decision_json(decision);
    cell["evidence"] = column.policy->probed != 0 ? concat("/results?device=", column.device.key, results_filter)
                                                  : concat("/device?key=", column.device.key);
    return cell;
  }

  void add_row(Json& rows, std::string_view name, std::string_view results_filter, auto decide) const {
    Json cells = Json::array();
    bool differs = false;
    for (const Column& column : columns_) {
      cells.push_back(cell_json(column, decide(*column.policy), results_filter));
      differs = differs || cells.back().at("verdict") != cells.front().at("verdict");
    }
    if (differs || !only_differences_) {
      rows.push_back({{"name", name}, {"cells", std::move(cells)}});
    }
  }

  void add_group(std::string_view name, Json rows) {
    if (!rows.empty()) {
      groups_.push_back({{"name", name}, {"rows", std::move(rows)}});
    }
  }

  // Each feature, and after it those of its parts that some column has a verdict on.
  void add_features() {
    std::map<const Feature*, std::set<std::string_view>> parts;
    for (const Column& column : columns_) {
      for (const auto& [name, decision] : column.policy->features) {
        if (const auto part = parse_feature_part(name)) {
          parts[&part->wider()].insert(name);
        }
      }
    }
    Json rows = Json::array();
    const auto add = [&](std::string_view name, std::string_view summary) {
      if (row_filter_.matches_text(concat(name, " ", summary))) {
        add_row(rows, name, concat("&feature=", name),
                [&](const Policy& policy) { return decide_feature(policy, name); });
      }
    };
    for (const Feature& feature : kFeatures) {
      add(feature.name, feature.summary);
      for (const std::string_view part : parts[&feature]) {
        add(part, "");
      }
    }
    add_group("Features", std::move(rows));
  }

  // The features of each variant of each family that some column measured.
  using Variants = std::map<std::string, std::map<std::string, std::vector<std::string>>>;

  Variants measured_variants() const {
    Variants all;
    for (const Column& column : columns_) {
      for (const auto& [family, policy] : column.policy->families) {
        for (const VariantPolicy& variant : policy.variants) {
          all[family].try_emplace(variant.name, variant.features);
        }
      }
    }
    return all;
  }

  void add_variants() {
    std::size_t shown = 0;
    for (const auto& [family, variants] : measured_variants()) {
      const std::string kernel(text_before(family, '/'));
      kernels_.insert(kernel);
      if (!kernel_.empty() && kernel_ != kernel) {
        continue;
      }
      Json rows = Json::array();
      for (const auto& [variant, features] : variants) {
        if (!row_filter_.matches_text(concat(family, "@", variant), join(features, " "))) {
          continue;
        }
        if (shown + rows.size() >= kMostVariantRows) {
          ++rows_left_out_;
          continue;
        }
        add_row(rows, variant, concat("&family=", url_encoded(family)),
                [&](const Policy& policy) { return decide_variant(policy, family, variant, features); });
      }
      shown += rows.size();
      add_group(family, std::move(rows));
    }
    // The list must name what the page shows, also if these devices do not have it.
    if (!kernel_.empty()) {
      kernels_.insert(kernel_);
    }
  }

  bool only_differences_;
  std::string kernel_;
  WordFilter row_filter_;
  std::vector<Column> columns_;
  Json pager_;
  Json groups_ = Json::array();
  std::set<std::string> kernels_;
  std::size_t rows_left_out_ = 0;
};

}  // namespace

Json matrix_page(const PageContext& context) {
  const std::string terms = context.request.text("q");
  const std::string row_words = context.request.text("rows");
  std::vector<std::int64_t> device_rows;
  std::string refusal;
  try {
    device_rows = chosen_rows(context, terms);
  } catch (const InputError& error) {
    refusal = error.what();
  }
  // Words that name no device may have been meant for the rows.
  if (device_rows.empty() && !terms.empty()) {
    if (const Matrix matrix(context, chosen_rows(context, ""), concat(terms, " ", row_words)); matrix.has_rows()) {
      return matrix.json();
    }
  }
  Json page = Matrix(context, device_rows, row_words).json();
  page["has_devices"] = !device_rows.empty() || !chosen_rows(context, "").empty();
  if (!refusal.empty()) {
    page["refusal"] = refusal;
  }
  return page;
}

}  // namespace vkvet
