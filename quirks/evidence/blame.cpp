// Blame takes two steps. The first looks at the whole build, and blames a feature that fails its own small kernel or
// most of what uses it. The second takes each fault that is left, and compares it with the other variants of its case.

#include "quirks/evidence/blame.hpp"

#include <set>

#include "quirks/model/feature.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

using Features = std::vector<std::string>;

// With no other variant of a case to compare with, a feature is blamed only if it fails in this many families.
constexpr std::size_t kLeastFamiliesUncompared = 3;

// A fault, with what the other variants of its case say about it.
struct Suspicion {
  Fault* fault = nullptr;
  Features suspects;           // The features that could have caused it.
  bool is_controlled = false;  // Another variant passes, and every one that fails has a feature that sets it apart.
  std::string_view decides;    // The feature whose small kernel this is, if that is among the suspects.
};

// What the faults that are not yet explained say against one feature.
struct Charge {
  std::string_view feature;
  std::vector<const Fault*> faults;
  std::set<std::string_view> families;
  bool is_controlled = false;
  bool fails_small_kernel = false;
  std::ptrdiff_t lead = 0;  // How many more results fail than pass with it.
};

bool is_part_of(std::string_view part, std::string_view feature) {
  const auto parsed = parse_feature_part(part);
  return parsed && parsed->wider().name == feature;
}

class Blame {
 public:
  Blame(const Evidence& evidence, std::span<Fault> faults) : evidence_(evidence) {
    for (const Fault& fault : faults) {
      failing_[&variant_of(fault)].emplace(fault.failure.case_id, &fault);
    }
    count_passes();
    for (Fault& fault : faults) {
      if (!is_shader_case(fault.family)) {
        unexplained_.push_back(compare(fault));
      }
    }
  }

  void assign() {
    while (const std::optional<std::string> feature = most_guilty_feature()) {
      blame_all_that_use(*feature);
    }
    std::set<std::string> blamed_on_one_case;
    for (const Suspicion& suspicion : unexplained_) {
      if (const std::optional<std::string> feature = only_difference(suspicion)) {
        suspicion.fault->blamed = {*feature};
        blamed_on_one_case.insert(*feature);
      }
    }
    for (const std::string& feature : blamed_on_one_case) {
      blame_all_that_use(feature);
    }
    for (const Suspicion& suspicion : unexplained_) {
      suspicion.fault->suspected = suspicion.suspects;
    }
  }

 private:
  void blame_all_that_use(const std::string& feature) {
    for (const Suspicion& suspicion : unexplained_) {
      if (suspicion.fault->blamed.empty() && suspicion.fault->uses(feature)) {
        suspicion.fault->blamed = {feature};
      }
    }
    std::erase_if(unexplained_, [](const Suspicion& suspicion) { return !suspicion.fault->blamed.empty(); });
  }

  const VariantEvidence& variant_of(const Fault& fault) const {
    return evidence_.families.at(fault.family).at(fault.variant);
  }

  const Fault* fault_on(const VariantEvidence& variant, std::string_view case_id) const {
    const auto faults = failing_.find(&variant);
    if (faults == failing_.end()) {
      return nullptr;
    }
    const auto found = faults->second.find(case_id);
    return found != faults->second.end() ? found->second : nullptr;
  }

  bool passes(const VariantEvidence& variant, std::string_view case_id) const {
    return variant.find_pass_origin(case_id) != nullptr && fault_on(variant, case_id) == nullptr;
  }

  void count_passes() {
    for (const auto& [family, variants] : evidence_.families) {
      if (is_shader_case(family)) {
        continue;
      }
      for (const auto& [name, variant] : variants) {
        const auto is_clean = [&](const Pass& pass) { return fault_on(variant, pass.case_id) == nullptr; };
        const std::ptrdiff_t clean = std::ranges::count_if(variant.passes, is_clean);
        all_passes_ += clean;
        for (const std::string& feature : variant.features) {
          passes_with_[feature] += clean;
        }
        if (clean > 0 && variant.uses(variant.decides) && !failing_.contains(&variant)) {
          pass_small_kernel_.insert(variant.decides);
        }
      }
    }
  }

  std::ptrdiff_t passes_with(std::string_view feature) const {
    const auto found = passes_with_.find(feature);
    return found != passes_with_.end() ? found->second : 0;
  }

  // The fault's features, less those of the variants that pass its case.
  Features differences(const Fault& fault) const {
    Features features = fault.failure.features;
    for (const auto& [name, other] : evidence_.families.at(fault.family)) {
      if (passes(other, fault.failure.case_id)) {
        std::erase_if(features, [&](const std::string& feature) { return other.uses(feature); });
      }
    }
    return features;
  }

  Suspicion compare(Fault& fault) const {
    Suspicion suspicion{.fault = &fault, .suspects = differences(fault)};
    bool any_passes = false;
    bool any_fails_unaided = false;
    for (const auto& [name, other] : evidence_.families.at(fault.family)) {
      any_passes |= passes(other, fault.failure.case_id);
      const Fault* rival = fault_on(other, fault.failure.case_id);
      any_fails_unaided |= rival != nullptr && differences(*rival).empty();
      if (rival != nullptr && name == kPortable) {
        // The case fails without any optional feature, so only what its types need is in question.
        std::erase_if(suspicion.suspects, [&](const std::string& feature) { return !rival->uses(feature); });
      }
    }
    suspicion.is_controlled = any_passes && !any_fails_unaided;
    if (const std::string& decides = variant_of(fault).decides; std::ranges::count(suspicion.suspects, decides) > 0) {
      suspicion.decides = decides;
    }
    return suspicion;
  }

  // On a driver that fails at most things, failing with a feature says nothing about the feature.
  bool mostly_works_without(std::string_view feature) const {
    const auto fails_without = [&](const Suspicion& suspicion) { return !suspicion.fault->uses(feature); };
    return all_passes_ - passes_with(feature) > std::ranges::count_if(unexplained_, fails_without);
  }

  bool holds(const Charge& charge) const {
    const bool is_widespread = charge.families.size() >= kLeastFamiliesUncompared;
    if (charge.is_controlled && (charge.fails_small_kernel || charge.lead > 0)) {
      return true;
    }
    return (charge.fails_small_kernel || (charge.lead > 0 && is_widespread)) && mostly_works_without(charge.feature);
  }

  std::vector<Charge> charges_that_hold() const {
    std::map<std::string_view, Charge> by_feature;
    for (const Suspicion& suspicion : unexplained_) {
      for (const std::string& feature : suspicion.suspects) {
        Charge& charge = by_feature[feature];
        charge.faults.push_back(suspicion.fault);
        charge.families.insert(suspicion.fault->family);
        charge.is_controlled |= suspicion.is_controlled;
        charge.fails_small_kernel |= suspicion.decides == feature || is_part_of(suspicion.decides, feature);
      }
    }
    std::vector<Charge> charges;
    for (auto& [feature, charge] : by_feature) {
      charge.feature = feature;
      charge.lead = std::ssize(charge.faults) - passes_with(feature);
      if (holds(charge)) {
        charges.push_back(std::move(charge));
      }
    }
    return charges;
  }

  // Whether `other` is charged with just the same faults, and nothing speaks for the one more than for the other.
  static bool is_as_likely(const Charge& charge, const Charge& other) {
    return &other != &charge && other.faults == charge.faults && other.lead == charge.lead &&
           other.fails_small_kernel == charge.fails_small_kernel && !is_part_of(other.feature, charge.feature);
  }

  std::optional<std::string> most_guilty_feature() const {
    std::vector<Charge> charges = charges_that_hold();
    std::ranges::stable_sort(charges, std::greater(),
                             [](const Charge& charge) { return std::pair(charge.lead, charge.fails_small_kernel); });
    std::set<const Fault*> ambiguous;
    for (const Charge& charge : charges) {
      const auto ties = [&](const Charge& other) { return is_as_likely(charge, other); };
      const auto is_its_feature = [&](const Charge& other) {
        return ties(other) && is_part_of(charge.feature, other.feature);
      };
      if (std::ranges::any_of(charges, is_its_feature)) {
        continue;  // The whole feature answers for a part that nothing tells from it.
      }
      if (std::ranges::any_of(charges, ties)) {
        ambiguous.insert(charge.faults.begin(), charge.faults.end());
      } else if (!std::ranges::all_of(charge.faults, [&](const Fault* fault) { return ambiguous.contains(fault); })) {
        return std::string(charge.feature);
      }
    }
    return std::nullopt;
  }

  // Whether the fault also used an optional feature that no small kernel vouches for. If f16 matrices fail beside
  // integer ones that pass, fp16 is the only difference, and yet the matrices are as likely to be the cause.
  bool uses_unproven_feature(const Fault& fault) const {
    const VariantEvidence* portable = evidence_.find_variant(fault.family, kPortable);
    return std::ranges::any_of(fault.failure.features, [&](const std::string& feature) {
      const bool is_optional = portable == nullptr || !portable->uses(feature);
      return is_optional && !parse_feature_part(feature) && !pass_small_kernel_.contains(feature);
    });
  }

  // The one feature that sets a fault apart from the variants that pass its case.
  std::optional<std::string> only_difference(const Suspicion& suspicion) const {
    if (!suspicion.is_controlled) {
      return std::nullopt;
    }
    Features suspects = suspicion.suspects;
    std::erase_if(suspects, [&](const std::string& part) {
      return std::ranges::any_of(suspicion.suspects, [&](const auto& feature) { return is_part_of(part, feature); });
    });
    if (suspects.size() > 1 || uses_unproven_feature(*suspicion.fault)) {
      std::erase_if(suspects, [&](const std::string& feature) { return pass_small_kernel_.contains(feature); });
    }
    return suspects.size() == 1 ? std::optional(suspects.front()) : std::nullopt;
  }

  const Evidence& evidence_;
  std::map<const VariantEvidence*, std::map<std::string_view, const Fault*>> failing_;  // By case.
  std::ptrdiff_t all_passes_ = 0;
  std::map<std::string_view, std::ptrdiff_t> passes_with_;
  std::set<std::string_view> pass_small_kernel_;
  std::vector<Suspicion> unexplained_;
};

}  // namespace

void assign_blame(const Evidence& evidence, std::span<Fault> faults) { Blame(evidence, faults).assign(); }

}  // namespace vkvet
