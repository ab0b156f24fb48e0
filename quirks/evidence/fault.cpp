#include "quirks/evidence/fault.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

using Features = std::vector<std::string>;

// The fault was ours if the case passed later with another shader.
bool is_cleared(const Failure& failure, const VariantEvidence& variant) {
  const Pass* pass = variant.find_pass(failure.case_id);
  return pass != nullptr && pass->when > failure.when && pass->shader != 0 && failure.shader != 0 &&
         pass->shader != failure.shader;
}

std::map<std::string_view, Failure> standing_failures(const VariantEvidence& variant) {
  std::map<std::string_view, Failure> standing;
  for (const Failure& failure : variant.failures) {
    if (!is_cleared(failure, variant)) {
      standing.emplace(failure.case_id, failure);
    }
  }
  const Failure* previous = nullptr;
  for (const Failure& timeout : variant.timeouts) {
    if (is_cleared(timeout, variant)) {
      continue;
    }
    if (previous != nullptr && previous->case_id == timeout.case_id) {
      Failure recurring = timeout;
      recurring.attempts += previous->attempts;
      recurring.failures += previous->failures;
      standing.emplace(timeout.case_id, recurring);
    }
    previous = &timeout;
  }
  return standing;
}

// Finds what sets a failing variant apart from those that pass.
class Blame {
 public:
  Blame(const Evidence& evidence, std::span<const Fault> faults) : evidence_(evidence) {
    for (const Fault& fault : faults) {
      failed_cases_[&variant_of(fault)].insert(fault.failure.case_id);
    }
    for (const auto& [name, family] : evidence.families) {
      for (const auto& [variant_name, variant] : family) {
        variants_.push_back(&variant);
        if (!variant.decides.empty() && variant.uses(variant.decides)) {
          note_small_kernel(family, variant);
        }
      }
    }
  }

  void assign(Fault& fault) const {
    const FamilyEvidence& family = evidence_.families.at(fault.family);
    const VariantEvidence& variant = variant_of(fault);
    const std::string& case_id = fault.failure.case_id;
    if (all_fail(family, variant, case_id)) {
      return;
    }
    const Features suspects = distinctive(family, variant, case_id);
    // A comparison proves something only if one variant passes, and none fails that has nothing to set it apart.
    const bool compared = std::ranges::any_of(family, [&](auto& other) { return passes(other.second, case_id); }) &&
                          std::ranges::none_of(family, [&](auto& other) {
                            return fails(other.second, case_id) && distinctive(family, other.second, case_id).empty();
                          });
    fault.blamed = suspects;
    if (compared && suspects.size() == 1 && !is_bystander(suspects.front(), family, variant)) {
      return;
    }
    std::erase_if(fault.blamed, [&](const std::string& feature) { return !small_kernel_convicts(feature); });
    if (!fault.blamed.empty()) {
      return;
    }
    Features untried = suspects;
    std::erase_if(untried, [&](const std::string& feature) { return small_passes_.contains(feature); });
    if (compared && untried.size() == 1) {
      fault.blamed = untried;
      return;
    }
    fault.suspected = suspects;
    std::erase_if(fault.suspected, [&](const std::string& feature) { return works_apart(feature, suspects); });
  }

 private:
  const VariantEvidence& variant_of(const Fault& fault) const {
    return evidence_.families.at(fault.family).at(fault.variant);
  }

  bool fails(const VariantEvidence& variant, const std::string& case_id) const {
    const auto cases = failed_cases_.find(&variant);
    return cases != failed_cases_.end() && cases->second.contains(case_id);
  }

  bool passes(const VariantEvidence& variant, const std::string& case_id) const {
    return variant.find_pass(case_id) != nullptr && !fails(variant, case_id);
  }

  // None passes, and the portable one is among those that fail. A lone small kernel is judged by other means.
  bool all_fail(const FamilyEvidence& family, const VariantEvidence& variant, const std::string& case_id) const {
    const auto portable = family.find(kPortable);
    return portable != family.end() && fails(portable->second, case_id) &&
           (&portable->second != &variant || variant.decides.empty()) &&
           std::ranges::none_of(family, [&](auto& other) { return passes(other.second, case_id); });
  }

  // The variant's features, less those of the variants that pass the case and those that its types need.
  Features distinctive(const FamilyEvidence& family, const VariantEvidence& variant, const std::string& case_id) const {
    Features features = variant.features;
    for (const auto& [name, other] : family) {
      if (&other != &variant && (name == kPortable || passes(other, case_id))) {
        std::erase_if(features, [&](const std::string& feature) { return other.uses(feature); });
      }
    }
    return features;
  }

  // Its small kernel passes, and the variant has a feature that none vouches for: f16 matrices that fail beside
  // integer ones that pass do not convict fp16.
  bool is_bystander(const std::string& feature, const FamilyEvidence& family, const VariantEvidence& variant) const {
    const auto portable = family.find(kPortable);
    return small_passes_.contains(feature) && std::ranges::any_of(variant.features, [&](const std::string& other) {
             return !small_passes_.contains(other) && (portable == family.end() || !portable->second.uses(other));
           });
  }

  void note_small_kernel(const FamilyEvidence& family, const VariantEvidence& variant) {
    const auto cases = failed_cases_.find(&variant);
    if (cases == failed_cases_.end()) {
      if (!variant.passes.empty()) {
        small_passes_.insert(variant.decides);
      }
    } else if (!std::ranges::all_of(cases->second, [&](auto& case_id) { return all_fail(family, variant, case_id); })) {
      small_failures_[variant.decides] = &variant;
    }
  }

  // Its small kernel fails, but not through a more basic feature, nor on a driver that fails at most things.
  bool small_kernel_convicts(const std::string& feature) const {
    const auto own = small_failures_.find(feature);
    if (own == small_failures_.end() || std::ranges::any_of(small_failures_, [&](auto& other) {
          return own->second->uses(other.first) && !other.second->uses(feature);
        })) {
      return false;
    }
    std::ptrdiff_t lead = 0;
    for (const VariantEvidence* variant : variants_) {
      if (!variant->uses(feature)) {
        lead += failed_cases_.contains(variant) ? -1 : static_cast<int>(!variant->passes.empty());
      }
    }
    return lead > 0;
  }

  // Whether a variant that never failed uses the feature without all of the other suspects.
  bool works_apart(const std::string& feature, const Features& suspects) const {
    return std::ranges::any_of(variants_, [&](const VariantEvidence* variant) {
      return variant->uses(feature) && !variant->passes.empty() && !failed_cases_.contains(variant) &&
             !std::ranges::includes(variant->features, suspects);
    });
  }

  const Evidence& evidence_;
  std::vector<const VariantEvidence*> variants_;
  std::map<const VariantEvidence*, std::set<std::string>> failed_cases_;
  std::map<std::string, const VariantEvidence*> small_failures_;  // By the feature that each decides.
  std::set<std::string> small_passes_;
};

// A case that is run alone fails with no rival to set its features apart. That must not clear them.
void keep_blame(std::span<Fault> faults, std::span<const Fault> inherited) {
  std::map<std::string, const Fault*> older;
  for (const Fault& fault : inherited) {
    older[fault.id()] = &fault;
  }
  for (Fault& fault : faults) {
    if (const auto same = older.find(fault.id()); same != older.end() && fault.blamed.empty()) {
      fault.blamed = same->second->blamed;
    }
  }
}

}  // namespace

std::string describe(const Fault& fault) {
  const Failure& failure = fault.failure;
  return concat(fault.id(), ": ", to_string(failure.outcome),
                failure.attempts > 1 ? concat(" in ", std::to_string(failure.failures), " of ",
                                              std::to_string(failure.attempts), " tries")
                                     : "",
                failure.detail.empty() ? "" : concat(" (", failure.detail, ")"), ", run ", failure.run_id);
}

std::vector<Fault> find_faults(const Evidence& evidence, std::span<const Fault> inherited) {
  const auto version = driver_version(evidence.subject.device);
  std::vector<Fault> faults;
  for (const auto& [family, variants] : evidence.families) {
    for (const auto& [name, variant] : variants) {
      for (const auto& [case_id, failure] : standing_failures(variant)) {
        faults.push_back({family, name, failure, version ? version->text : "of unknown version"});
      }
    }
  }
  if (!faults.empty()) {
    const Blame blame(evidence, faults);
    std::ranges::for_each(faults, [&](Fault& fault) { blame.assign(fault); });
  }
  keep_blame(faults, inherited);
  return faults;
}

std::vector<Fault> find_hangs(const Evidence& evidence) {
  std::vector<Fault> hangs;
  for (const auto& [family, variants] : evidence.families) {
    for (const auto& [name, variant] : variants) {
      for (const Failure& timeout : variant.timeouts) {
        if (const Pass* pass = variant.find_pass(timeout.case_id); pass == nullptr || pass->when <= timeout.when) {
          hangs.push_back({family, name, timeout});
        }
      }
    }
  }
  if (!hangs.empty()) {
    const Blame blame(evidence, hangs);
    for (Fault& hang : hangs) {
      blame.assign(hang);
      std::ranges::move(std::exchange(hang.blamed, {}), std::back_inserter(hang.suspected));
    }
  }
  return hangs;
}

std::vector<Fault> still_inherited(std::span<const Fault> inherited, const Evidence& evidence) {
  std::vector<Fault> remaining;
  std::ranges::copy_if(inherited, std::back_inserter(remaining), [&](const Fault& fault) {
    const auto family = evidence.families.find(fault.family);
    if (family == evidence.families.end() || !family->second.contains(fault.variant)) {
      return true;
    }
    const VariantEvidence& variant = family->second.at(fault.variant);
    return variant.find_pass(fault.failure.case_id) == nullptr &&
           !std::ranges::binary_search(variant.failures, fault.failure.case_id, {}, &Failure::case_id);
  });
  return remaining;
}

std::vector<Fault> faults_handed_on(std::span<const Fault> inherited, const Evidence& evidence) {
  std::vector<Fault> faults = find_faults(evidence, inherited);
  std::ranges::move(still_inherited(inherited, evidence), std::back_inserter(faults));
  return faults;
}

}  // namespace vkvet
