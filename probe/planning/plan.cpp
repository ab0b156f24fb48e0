#include "probe/planning/plan.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

std::string kernel_of(std::string_view case_id) { return std::string(text_before(case_id, '/')); }

[[noreturn]] void throw_no_case(const std::string& glob, const ProbeRequest& request,
                                std::span<const std::string> suite) {
  std::set<std::string> kernels;
  std::ranges::transform(suite, std::inserter(kernels, kernels.end()), kernel_of);
  throw std::runtime_error(
      formatted("no case of the {} suite matches \"{}\". `vkvet cases` lists them; their kernels are {}", request.suite,
                printable(glob), join(kernels)));
}

// For what was meant as a folder of shader cases, and has none.
void refuse_path(const std::string& text) {
  std::error_code unreachable;
  if (text.starts_with('.') || text.starts_with('/') || std::filesystem::exists(text, unreachable)) {
    case_folders_in(text);
  }
}

}  // namespace

Suite ProbeRequest::suite_kind() const {
  const auto* name = std::ranges::find(kSuiteNames, suite);
  if (name == kSuiteNames.end()) {
    throw InputError(formatted("there is no suite \"{}\": choose from {}", printable(suite), join(kSuiteNames)));
  }
  return static_cast<Suite>(name - kSuiteNames.begin());
}

Selection::Selection(const ProbeRequest& request) : beyond_limits_(request.beyond_limits), folders_(request.folders) {
  std::vector<std::string> suite = suite_cases(request.suite_kind(), request.seed);
  // The quick cases give the first answers.
  const std::vector<std::string> quick = suite_cases(Suite::kQuick, request.seed);
  std::ranges::stable_partition(suite, [&](const std::string& id) { return std::ranges::count(quick, id) > 0; });
  // The simplest dispatch goes first, to tell a device that runs nothing from one that fails a hard kernel.
  std::ranges::stable_partition(suite, [](const std::string& id) { return id == "canary"; });
  if (request.cases.empty()) {
    patterns_.push_back({suite, "*"});
  }
  for (const std::string& text : request.cases) {
    const std::optional<PickedCases> picked = request.folders->pick(text);
    absolute_cases_.push_back(picked ? picked->argument : text);
    if (picked) {
      patterns_.push_back({picked->case_ids, picked->variants});
      named_.insert(picked->case_ids.begin(), picked->case_ids.end());
    } else {
      add_own_cases(text, request, suite);
    }
  }
}

void Selection::add_own_cases(const std::string& text, const ProbeRequest& request,
                              std::span<const std::string> suite) {
  const ResultId given = ResultId::parse(text);
  const std::string cases(given.case_id);
  Pattern& pattern = patterns_.emplace_back(Pattern{{}, std::string(given.variant.value_or("*"))});
  const bool is_glob = cases.find('*') != std::string::npos;
  std::ranges::copy_if(suite, std::back_inserter(pattern.cases), [&](const std::string& id) {
    return is_glob ? matches_glob(cases, id) : kernel_of(id) == cases;
  });
  if (pattern.cases.empty() && is_glob) {
    throw_no_case(cases, request, suite);
  }
  if (pattern.cases.empty()) {
    refuse_path(cases);
    pattern.cases = {describe_case(cases).id};
    named_.insert(pattern.cases.front());
  }
}

std::vector<Result> Selection::variants_of(const std::string& case_id, const Capabilities& capabilities) const {
  if (!is_shader_case(case_id)) {
    return planned_results(case_id, capabilities, beyond_limits_);
  }
  std::vector<Result> variants;
  std::ranges::transform(folders_->variants_of(case_id), std::back_inserter(variants), planned_result);
  return variants;
}

std::vector<Result> Selection::plan(const Capabilities& capabilities) const {
  std::vector<std::string> order;
  std::map<std::string, std::vector<std::string_view>> variant_globs;
  for (const Pattern& pattern : patterns_) {
    for (const std::string& id : pattern.cases) {
      if (!variant_globs.contains(id)) {
        order.push_back(id);
      }
      variant_globs[id].emplace_back(pattern.variants);
    }
  }
  std::vector<Result> results;
  for (const std::string& id : order) {
    std::ranges::copy_if(variants_of(id, capabilities), std::back_inserter(results), [&](const Result& result) {
      return std::ranges::any_of(variant_globs[id], [&](auto glob) { return matches_glob(glob, result.variant); });
    });
  }
  return results;
}

bool Selection::has(const std::string& case_id) const {
  return std::ranges::any_of(patterns_,
                             [&](const Pattern& pattern) { return std::ranges::count(pattern.cases, case_id) > 0; });
}

void Selection::check_variants(std::span<const LocalDevice> devices) const {
  for (const Pattern& pattern : patterns_) {
    if (pattern.variants == "*") {
      continue;
    }
    std::set<std::string> variants;
    for (const LocalDevice& device : devices) {
      for (const std::string& id : pattern.cases) {
        for (const Result& result : variants_of(id, device.capabilities)) {
          variants.insert(result.variant);
        }
      }
    }
    if (std::ranges::none_of(variants, [&](const auto& name) { return matches_glob(pattern.variants, name); })) {
      throw InputError(
          formatted("no variant matches \"{}\": choose from {}", printable(pattern.variants), join(variants)));
    }
  }
}

}  // namespace vkvet
