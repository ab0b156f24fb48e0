// The results of a build or a run as a table for each family.

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/runs.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/formats/policy_json.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/shader_cases.hpp"
#include "server/pages/causes.hpp"
#include "server/pages/compiler.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::int64_t kCasesOnPage = 100;
constexpr std::size_t kMostVariants = 64;

using Case = std::vector<const Result*>;

// Each recorded shader is a family of its own, and they read better in one table.
std::string family_title(const Result& result) {
  if (!finding_of(result).empty()) {
    return concat(result.engine, ": recorded shaders");
  }
  return result.engine.empty() ? result.family : concat(result.engine, ":", result.family);
}

// A run stores an undefined shader as skipped, since the driver did not fail.
bool is_problem(const Result& result) {
  return fails(result) || finding_of(result) == to_string(SkipReason::kShaderFault);
}

// The cases in which some result fits the filters, by family and size. The others of its case are there to compare
// with.
std::vector<Case> chosen_cases(const Request& request, const Run& run) {
  const std::string family = request.text("family");
  const std::string feature = request.text("feature");
  const WordFilter words(request.text("q"));
  const std::string build =
      concat(driver_name(run.device).value_or(""), " ", driver_version(run.device).value_or(Version()).text, " ",
             run.device.os.value_or(""));
  const auto fits_words = [&](const Result& result) {
    if (words.empty()) {
      return true;
    }
    const std::string traits =
        concat(to_string(result.outcome), " ", finding_of(result), spills_of(result) > 0U ? " spills " : " ");
    return words.matches_text(subject_of(result), concat(build, " ", traits, join(result.features, " ")));
  };
  const bool only_failures = request.flag("failures");
  const auto fits = [&](const Result* result) {
    return (family.empty() || result->family == family) && (!only_failures || is_problem(*result)) &&
           (feature.empty() || std::ranges::count(result->features, feature) > 0) && fits_words(*result);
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
        {{"outcome", outcome_name(result)},
         {"detail", result.detail},
         {"finding", finding_of(result)},
         {"spills", spills_of(result).value_or(0)},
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
  bool has_more = false;
  for (const Case& results : cases) {
    for (const Result* result : results) {
      if (std::ranges::count(variants, result->variant) > 0) {
        continue;
      }
      has_more = variants.size() == kMostVariants;
      if (!has_more) {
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
  return {{"family", family_title(*cases.front().front())},
          {"variants", heads},
          {"has_more_variants", has_more},
          {"cases", rows}};
}

// What policy made of the results that the filters select.
Json decisions_json(const Request& request, const Policy& policy) {
  Json decisions = Json::array();
  const auto add = [&](std::string_view name, const Decision& decision) {
    decisions.emplace_back(decision_json(decision))["name"] = name;
  };
  if (const std::string feature = request.text("feature"); find_feature_or_wider(feature) != nullptr) {
    add(feature, decide_feature(policy, feature));
  }
  if (const auto family = policy.families.find(request.text("family")); family != policy.families.end()) {
    for (const VariantPolicy& variant : family->second.variants) {
      add(variant.name, variant.decision);
    }
  }
  return decisions;
}

// Null if none of the cases has a failure, which spares deriving the policy.
Json failures_json(const PageContext& context, const StoredDevice& device, std::span<const Case> cases,
                   std::string_view source) {
  std::vector<const Result*> failed;
  for (const Case& results : cases) {
    std::ranges::copy_if(results, std::back_inserter(failed), [](const Result* result) { return fails(*result); });
  }
  return failed.empty() ? Json() : result_causes_json(*policy_of(context, device), failed, source);
}

}  // namespace

Json results_page(const PageContext& context) {
  const Request& request = context.request;
  Json page;
  StoredDevice device;
  Run run;
  std::string source;
  if (request.text("run").empty()) {
    const Build build = find_build(context.db, request.required("device"));
    run = standing_results(context.db, build);
    source = concat("device=", build.key);
    device = find_device(context.db, build.key);
    page["run"] = nullptr;
    const std::shared_ptr<const Policy> policy = policy_of(context, build);
    page["decisions"] = decisions_json(request, *policy);
    page["broken_reason"] = policy->health.is_broken() ? Json(policy->health.reason) : Json();
  } else {
    const RunSummary summary = find_run(context.db, request.text("run"));
    run = load_run_row(context.db, summary.row);
    source = concat("run=", summary.id);
    device = summary.device;
    page["run"] = summary;
    page["decisions"] = Json::array();
    page["broken_reason"] = nullptr;
  }
  page.update(stored_device_json(device));
  const std::vector<Case> cases = chosen_cases(request, run);
  page["failures"] = failures_json(context, device, cases, source);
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

}  // namespace vkvet
