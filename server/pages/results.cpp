// The results of a build or a run as a table for each family, and one result in full.

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/reproduction.hpp"
#include "quirks/formats/run_json.hpp"
#include "server/pages/pages.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kCasesOnPage = 100;
constexpr std::size_t kMostVariants = 24;
constexpr std::int64_t kRecentRuns = 20;

using Case = std::vector<const Result*>;

std::string family_title(const Result& result) {
  return result.engine.empty() ? result.family : concat(result.engine, ":", result.family);
}

// The cases in which some result fits the filters, by family and size. The others of its case are there to compare
// with.
std::vector<Case> chosen_cases(const Request& request, const Run& run) {
  const std::string family = request.text("family");
  const std::string feature = request.text("feature");
  const std::string part = request.text("q");
  const bool only_failures = request.flag("failures");
  const auto fits = [&](const Result* result) {
    return (family.empty() || result->family == family) && (!only_failures || is_failure(result->outcome)) &&
           (feature.empty() || std::ranges::count(result->features, feature) > 0) &&
           (part.empty() || result->id().find(part) != std::string::npos);
  };
  std::map<std::tuple<std::string, Size, std::string_view>, Case> all;
  for (const Result& result : run.results) {
    all[{family_title(result), result.size, result.case_id}].push_back(&result);
  }
  std::vector<Case> chosen;
  for (auto& [order, results] : all) {
    if (std::ranges::any_of(results, fits)) {
      chosen.push_back(std::move(results));
    }
  }
  return chosen;
}

Json case_json(const Case& results, std::span<const std::string> variants, std::string_view source) {
  std::optional<double> fastest;
  for (const Result* result : results) {
    if (const auto time = result->median_us(); time && !result->reduced_precision) {
      fastest = std::min(*time, fastest.value_or(*time));
    }
  }
  Json cells = Json::array();
  for (const std::string& variant : variants) {
    const auto found = std::ranges::find(results, variant, &Result::variant);
    if (found == results.end()) {
      cells.push_back(nullptr);
      continue;
    }
    const Result& result = **found;
    cells.push_back(
        {{"outcome", to_string(result.outcome)},
         {"detail", result.detail},
         {"median_us", result.median_us()},
         {"fastest", results.size() > 1 && fastest && !result.reduced_precision && result.median_us() == fastest},
         {"page", concat("/result?", source, "&id=", url_encoded(subject_of(result)))}});
  }
  const Result& any = *results.front();
  const bool repeats_family = any.case_id.starts_with(any.family + "/");
  return {{"case", any.case_id},
          {"shape", any.case_id.substr(repeats_family ? any.family.size() + 1 : 0)},
          {"cells", cells}};
}

Json family_json(std::span<const Case> cases, std::string_view source) {
  std::vector<std::string> variants;
  Json heads = Json::array();
  for (const Case& results : cases) {
    for (const Result* result : results) {
      if (variants.size() < kMostVariants && std::ranges::count(variants, result->variant) == 0) {
        variants.push_back(result->variant);
        heads.push_back({{"name", result->variant},
                         {"features", result->features},
                         {"reduced_precision", result->reduced_precision}});
      }
    }
  }
  Json rows = Json::array();
  for (const Case& results : cases) {
    rows.push_back(case_json(results, variants, source));
  }
  return {{"family", family_title(*cases.front().front())}, {"variants", heads}, {"cases", rows}};
}

// What policy made of the results that the filters select.
Json decisions_json(const Request& request, const Policy& policy) {
  Json decisions = Json::array();
  const auto add = [&](std::string_view name, const Decision& decision) {
    decisions.emplace_back(decision_json(decision))["name"] = name;
  };
  if (const auto feature = policy.features.find(request.text("feature")); feature != policy.features.end()) {
    add(feature->first, feature->second);
  }
  if (const auto family = policy.families.find(request.text("family")); family != policy.families.end()) {
    for (const VariantPolicy& variant : family->second.variants) {
      add(variant.name, variant.decision);
    }
  }
  return decisions;
}

}  // namespace

Json results_page(const Visit& visit) {
  const Request& request = visit.request;
  Json page;
  Run run;
  std::string source;
  if (request.text("run").empty()) {
    const Build build = find_build(visit.db, request.required("device"));
    run = standing_results(visit.db, build);
    source = concat("device=", build.key);
    page = stored_device_json(build);
    page["run"] = nullptr;
    page["decisions"] = decisions_json(request, *policy_of(visit, build));
  } else {
    const RunSummary summary = find_run(visit.db, request.text("run"));
    run = load_run_row(visit.db, summary.row);
    source = concat("run=", summary.id);
    page = stored_device_json(summary.device);
    page["run"] = summary;
    page["decisions"] = Json::array();
  }
  const std::vector<Case> cases = chosen_cases(request, run);
  std::span<const Case> rest = std::span(cases).subspan(std::min<std::size_t>(cases.size(), page_offset(request)));
  page["cases"] = cases.size();
  page["pager"] = pager_json(request, kCasesOnPage, std::ssize(rest) > kCasesOnPage);
  page["families"] = Json::array();
  for (rest = rest.first(std::min<std::size_t>(rest.size(), kCasesOnPage)); !rest.empty();) {
    const std::string family = family_title(*rest.front().front());
    const auto end =
        std::ranges::find_if(rest, [&](const Case& other) { return family_title(*other.front()) != family; });
    page["families"].push_back(family_json({rest.begin(), end}, source));
    rest = {end, rest.end()};
  }
  return page;
}

Json result_page(const Visit& visit) {
  const Request& request = visit.request;
  const std::string id = request.required("id");
  std::string run_id = request.text("run");
  if (run_id.empty()) {
    const Build build = find_build(visit.db, request.required("device"));
    const std::vector<ResultPoint> standing = result_across_versions(visit.db, build.line, id);
    const auto own = std::ranges::find(standing, build.key, &ResultPoint::build);
    // A result that was only ever skipped does not stand.
    const std::vector<ResultPoint> recent =
        own == standing.end() ? result_across_runs(visit.db, build, id) : std::vector{*own};
    if (recent.empty()) {
      throw NotFound(formatted("this driver build has no result for {:.200}", id));
    }
    run_id = recent.front().run;
  }
  const RunSummary summary = find_run(visit.db, run_id);
  const Run run = load_run_row(visit.db, summary.row);
  const auto result = std::ranges::find(run.results, id, subject_of);
  if (result == run.results.end()) {
    throw NotFound(formatted("run {} has no result for {:.200}", summary.id, id));
  }
  const std::optional<Build> build = probed_build(visit.db, summary.device.key);
  Json page = stored_device_json(summary.device);
  page.update({{"id", id},
               {"run", summary},
               {"result", *result},
               {"outcome", describe_outcome(*result)},
               {"seed", run.seed},
               {"command", result->engine.empty() ? Json(reproducing_command(run, *result)) : Json()},
               {"versions", build ? Json(result_across_versions(visit.db, build->line, id)) : Json::array()},
               {"runs", build ? Json(result_across_runs(visit.db, *build, id, kRecentRuns)) : Json::array()}});
  return page;
}

}  // namespace vkvet
