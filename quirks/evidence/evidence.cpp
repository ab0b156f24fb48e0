// Looks things up in evidence, and joins the evidence of several runs.

#include "quirks/evidence/evidence.hpp"

#include <tuple>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// A variant keeps failures of at least this many cases. A driver that fails every drawn shape would add them for ever.
constexpr std::size_t kMostFailures = 4096;

template <class Failures>
auto failures_of_case(Failures& failures, std::string_view case_id) {
  const auto case_of = [](const Failure& failure) { return std::string_view(failure.case_id); };
  return std::span(std::ranges::equal_range(failures, case_id, {}, case_of));
}

void keep_greater(Origin& kept, const Origin& other) { kept = std::max(kept, other); }

// Leaves the greatest pass of each case, and in full only those of the newest cases.
void tidy_passes(VariantEvidence& variant) {
  std::vector<Pass>& passes = variant.passes;
  sort_passes(passes);
  passes.erase(std::ranges::unique(passes, {}, &Pass::case_id).begin(), passes.end());
  std::erase_if(passes, [&](const Pass& pass) {
    const auto older = variant.older_passes.find(pass.case_id);
    if (older == variant.older_passes.end()) {
      return false;
    }
    if (older->second > pass.origin) {
      return true;
    }
    variant.older_passes.erase(older);
    return false;
  });
  if (passes.size() > kMostCases) {
    std::ranges::sort(passes, std::greater());
    for (const Pass& pushed_out : std::span(passes).subspan(kMostCases)) {
      variant.older_passes[pushed_out.case_id.str()] = pushed_out.origin;
    }
    passes.resize(kMostCases);
    sort_passes(passes);
  }
}

// Failures that no longer stand go first, so that the variant stays denied.
void bound_failures(VariantEvidence& variant) {
  if (variant.failures.size() <= kMostFailures) {
    return;
  }
  std::vector<Failure> standing;
  for (const Failure& failure : variant.failures) {
    const bool has_room = standing.size() < kMostFailures || standing.back().case_id == failure.case_id;
    if (has_room && variant.standing_failure_on(failure.case_id)) {
      standing.push_back(failure);
    }
  }
  variant.failures = std::move(standing);
}

void merge_variant(VariantEvidence& into, const VariantEvidence& other) {
  merge_features(into, other);
  into.passes.insert(into.passes.end(), other.passes.begin(), other.passes.end());
  into.failures.insert(into.failures.end(), other.failures.begin(), other.failures.end());
  for (const auto& [case_id, origin] : other.older_passes) {
    keep_greater(into.older_passes[case_id], origin);
  }
  tidy_passes(into);
  tidy_failures(into.failures);
  bound_failures(into);
}

void merge_subject(Evidence& into, const Evidence& other) {
  // Another engine's run lists no capabilities, and must not displace those of a probe.
  const auto rank = [](const Evidence& evidence) {
    return std::tuple(!evidence.subject.capabilities.limits.empty(), evidence.described,
                      std::string_view(evidence.described_by));
  };
  if (into.last == 0 || rank(other) > rank(into)) {
    into.subject = other.subject;
    into.described = other.described;
    into.described_by = other.described_by;
  }
}

}  // namespace

std::string tuning_text(const Tuning& tuning) {
  std::string text;
  for (const auto& [name, value] : tuning) {
    text += concat(text.empty() ? "" : ",", name, "=", std::to_string(value));
  }
  return text;
}

Tuning parse_tuning(std::string_view tuning) {
  Tuning sizes;
  for_each_size(tuning, [&](std::string_view name, std::uint32_t size) { sizes.emplace(name, size); });
  return sizes;
}

Timing Pass::timing() const {
  return {.rounds = rounds,
          .fastest_round = static_cast<double>(low_ns),
          .median_round = static_cast<double>(median_ns),
          .slowest_round = static_cast<double>(high_ns),
          .best_sample = static_cast<double>(best_ns)};
}

bool VariantEvidence::uses(std::string_view feature) const { return std::ranges::count(features, feature) > 0; }

const Pass* VariantEvidence::find_pass(std::string_view case_id) const {
  const auto found = std::ranges::partition_point(passes, [&](const Pass& pass) { return pass.case_id < case_id; });
  return found != passes.end() && found->case_id == case_id ? &*found : nullptr;
}

const Origin* VariantEvidence::find_pass_origin(std::string_view case_id) const {
  if (const Pass* pass = find_pass(case_id)) {
    return &pass->origin;
  }
  const auto older = older_passes.find(case_id);
  return older != older_passes.end() ? &older->second : nullptr;
}

std::optional<Failure> VariantEvidence::standing_failure_on(std::string_view case_id) const {
  return standing_failure(failures_of_case(failures, case_id), find_pass_origin(case_id));
}

const VariantEvidence* Evidence::find_variant(std::string_view family, std::string_view variant) const {
  const auto variants = families.find(family);
  if (variants == families.end()) {
    return nullptr;
  }
  const auto found = variants->second.find(variant);
  return found != variants->second.end() ? &found->second : nullptr;
}

void merge_features(VariantEvidence& into, const VariantEvidence& other) {
  if (other.tool < into.tool) {
    return;
  }
  if (other.tool > into.tool) {
    into.tool = other.tool;
    into.features.clear();
    into.decides.clear();
    into.reduced_precision = false;
  }
  for (const std::string& feature : other.features) {
    if (!into.uses(feature)) {
      into.features.insert(std::ranges::lower_bound(into.features, feature), feature);
    }
  }
  into.decides = std::max(into.decides, other.decides);
  into.reduced_precision |= other.reduced_precision;
}

void merge_finding(Evidence& into, const std::string& key, const Finding& finding) {
  Finding& kept = into.findings[key];
  const bool larger_wins = key.ends_with("_bytes") && finding.value != kept.value;
  if (larger_wins ? finding.value > kept.value : finding > kept) {
    kept = finding;
  }
}

void sort_passes(std::vector<Pass>& passes) {
  std::ranges::sort(passes, [](const Pass& left, const Pass& right) {
    return left.case_id != right.case_id ? left.case_id < right.case_id : right < left;
  });
}

void add_run(Evidence& into, const Evidence& summary) {
  for (auto& [family, variants] : into.families) {
    for (auto& [name, variant] : variants) {
      const VariantEvidence* newly_run = variant.failures.empty() ? nullptr : summary.find_variant(family, name);
      if (newly_run == nullptr) {
        continue;
      }
      for (const Pass& pass : newly_run->passes) {
        count_clean_tries(failures_of_case(variant.failures, pass.case_id), pass.origin, pass.tries);
      }
    }
  }
  follow_editions(into, summary);
  merge(into, summary);
}

void merge(Evidence& into, const Evidence& other) {
  if (other.last == 0 || &into == &other) {
    return;
  }
  merge_subject(into, other);
  into.first = into.first == 0 ? other.first : std::min(into.first, other.first);
  into.last = std::max(into.last, other.last);
  merge_editions(into, other);
  drop_outdated(into);  // First, so that an edited variant does not keep its old features.
  for (const auto& [family, variants] : other.families) {
    for (const auto& [name, variant] : variants) {
      merge_variant(into.families[family][name], variant);
    }
  }
  drop_outdated(into);
  for (const auto& [key, finding] : other.findings) {
    merge_finding(into, key, finding);
  }
  for (const auto& [key, note] : other.engines) {
    into.engines[key] = std::max(into.engines[key], note);
  }
}

}  // namespace vkvet
