#include "quirks/evidence/fault.hpp"

#include <set>
#include <utility>

#include "base/core/strings.hpp"
#include "quirks/evidence/blame.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

// A probe of a few named cases can fail most of them on a device that works.
constexpr std::size_t kLeastKernelsOfBrokenDevice = 3;

std::vector<Fault> standing_faults(const Evidence& evidence, bool lone_hangs) {
  std::vector<Fault> faults;
  for (const auto& [family, variants] : evidence.families) {
    for (const auto& [name, variant] : variants) {
      const Failure* previous = nullptr;
      for (const Failure& sighting : variant.failures) {
        const bool is_new_case = previous == nullptr || previous->case_id != sighting.case_id;
        previous = &sighting;
        auto standing = is_new_case ? variant.standing_failure_on(sighting.case_id) : std::nullopt;
        if (standing && standing->is_lone_hang() == lone_hangs) {
          faults.push_back({family, name, std::move(*standing)});
        }
      }
    }
  }
  if (faults.empty()) {
    return faults;
  }
  const auto version = driver_version(evidence.subject.device);
  const std::string driver_build = build_key(evidence.subject.device, {});
  for (Fault& fault : faults) {
    fault.driver_version = version ? version->text : "of unknown version";
    fault.driver_build = driver_build;
    fault.setup = evidence.subject.setup;
  }
  assign_blame(evidence, faults);
  return faults;
}

// A case that is run alone fails with no rival to set its features apart. That must not clear them.
void keep_blame(std::span<Fault> faults, std::span<const Fault> inherited) {
  std::map<std::string, const Fault*> older;
  for (const Fault& fault : faults.empty() ? std::span<const Fault>() : inherited) {
    if (!fault.blamed.empty()) {
      older[fault.id()] = &fault;
    }
  }
  for (Fault& fault : faults) {
    if (const auto same = older.find(fault.id()); same != older.end() && fault.blamed.empty()) {
      fault.blamed = same->second->blamed;
      fault.suspected.clear();
    }
  }
}

// Failures that a denied feature explains do not count: a runtime can avoid those.
bool is_unexplained_and_portable(const Fault& fault) {
  return fault.variant == kPortable && fault.blamed.empty() && !is_shader_case(fault.family);
}

bool most_portable_variants_fail(const Evidence& evidence, std::span<const Fault> faults) {
  std::set<std::string_view> failing_families;
  std::set<std::string_view> failing_kernels;
  for (const Fault& fault : faults) {
    if (is_unexplained_and_portable(fault)) {
      failing_families.insert(fault.family);
      failing_kernels.insert(text_before(fault.family, '/'));
    }
  }
  const auto has_portable = [](const auto& family) {
    return family.second.contains(kPortable) && !is_shader_case(family.first);
  };
  const auto families = static_cast<std::size_t>(std::ranges::count_if(evidence.families, has_portable));
  return failing_kernels.size() >= kLeastKernelsOfBrokenDevice && 2 * failing_families.size() > families;
}

void mark_what_breaks_device(const Evidence& evidence, std::span<Fault> faults) {
  const bool most_fail = most_portable_variants_fail(evidence, faults);
  for (Fault& fault : faults) {
    fault.breaks_device = fault.family == kCanary || (most_fail && is_unexplained_and_portable(fault));
  }
}

}  // namespace

std::string describe(const Fault& fault) {
  const Failure& failure = fault.failure;
  std::string text = concat(fault.id(), ": ", to_string(failure.outcome));
  if (failure.attempts > 1) {
    text += concat(" in ", std::to_string(failure.failures), " of ", std::to_string(failure.attempts), " tries");
  }
  if (!failure.detail.empty()) {
    text += concat(" (", failure.detail, ")");
  }
  return concat(text, ", run ", failure.run_id);
}

std::vector<Fault> find_faults(const Evidence& evidence, std::span<const Fault> inherited) {
  std::vector<Fault> faults = standing_faults(evidence, false);
  keep_blame(faults, inherited);
  mark_what_breaks_device(evidence, faults);
  return faults;
}

std::vector<Fault> find_hangs(const Evidence& evidence) {
  std::vector<Fault> hangs = standing_faults(evidence, true);
  for (Fault& hang : hangs) {
    if (!hang.blamed.empty()) {
      hang.suspected = std::exchange(hang.blamed, {});
    }
  }
  return hangs;
}

}  // namespace vkvet
