#include "quirks/evidence/inheritance.hpp"

#include <set>
#include <tuple>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

bool has_passed(const Evidence& evidence, const Fault& fault) {
  const VariantEvidence* variant = evidence.find_variant(fault.family, fault.variant);
  const Origin* pass = variant != nullptr ? variant->find_pass_origin(fault.failure.case_id) : nullptr;
  return (pass != nullptr && speaks_for(*pass, fault.failure.origin)) ||
         is_outdated(evidence, fault.family, fault.variant, fault.failure);
}

// The build's own failure takes the place of the inherited one, unless it is of an older shader, or is a lone hang
// where the inherited one is more.
bool has_failed_too(const Evidence& evidence, const Fault& fault) {
  const VariantEvidence* variant = evidence.find_variant(fault.family, fault.variant);
  const auto own = variant != nullptr ? variant->standing_failure_on(fault.failure.case_id) : std::nullopt;
  return own && (!own->is_lone_hang() || fault.failure.is_lone_hang()) && speaks_for(own->origin, fault.failure.origin);
}

// Several builds of a version may fail alike. One fault stands for those that lead to the same decisions.
auto effect_of(const Fault& fault) {
  return std::tuple(fault.id(), fault.failure.origin.tool, resets_gpu(fault.failure.outcome),
                    fault.failure.is_lone_hang(), fault.blamed, fault.suspected);
}

void append(std::vector<Fault>& faults, std::vector<Fault> more) {
  std::ranges::move(more, std::back_inserter(faults));
}

// Lone hangs are among them. No probe repeats one unasked, so it would otherwise reset the GPU after every update.
std::vector<Fault> faults_to_hand_on(const Evidence& evidence, std::span<const Fault> inherited) {
  std::vector<Fault> faults = find_faults(evidence, inherited);
  append(faults, find_hangs(evidence));
  return faults;
}

bool has_flags(std::string_view value, std::string_view flags) {
  const std::vector<std::string_view> present = split(value, ',');
  return std::ranges::all_of(split(flags, ','), [&](auto flag) { return std::ranges::count(present, flag) > 0; });
}

}  // namespace

std::string version_position(const Device& device) {
  const Version version = driver_version(device).value_or(Version{});
  std::string position;
  for (const std::uint32_t number : version.numbers) {
    position += format_digits(number, 8, 16);
  }
  // A development build comes before the release that it leads to.
  return position + (version.devel ? "d" : "r");
}

std::vector<const Evidence*> lineage_of(const Subject& subject, std::span<const Evidence> all) {
  const std::string lineage = lineage_key(subject.device, subject.setup);
  std::map<std::tuple<std::string, Stamp, std::string>, const Evidence*> ordered;
  for (const Evidence& build : all) {
    if (lineage_key(build.subject.device, build.subject.setup) == lineage) {
      ordered[{version_position(build.subject.device), build.first, build.key()}] = &build;
    }
  }
  std::vector<const Evidence*> builds;
  std::ranges::transform(ordered, std::back_inserter(builds), [](const auto& entry) { return entry.second; });
  return builds;
}

std::vector<Fault> VersionFaults::inherited_at(std::string_view its_position) const {
  std::vector<Fault> inherited = standing;
  if (its_position == position) {
    append(inherited, passed);
  }
  return inherited;
}

VersionFaults faults_at_version(std::span<const Fault> older, std::span<const Evidence* const> builds) {
  const Subject& any = builds.front()->subject;
  VersionFaults version{lineage_key(any.device, any.setup), version_position(any.device)};
  std::vector<const Evidence*> by_key(builds.begin(), builds.end());
  std::ranges::sort(by_key, {}, &Evidence::key);
  std::set<decltype(effect_of({}))> seen;
  for (const Evidence* build : by_key) {
    for (Fault& fault : faults_to_hand_on(*build, older)) {
      if (seen.insert(effect_of(fault)).second) {
        version.standing.push_back(std::move(fault));
      }
    }
  }
  for (const Fault& fault : older) {
    if (std::ranges::any_of(builds, [&](const Evidence* build) { return has_failed_too(*build, fault); })) {
      continue;
    }
    const bool passed = std::ranges::any_of(builds, [&](const Evidence* build) { return has_passed(*build, fault); });
    (passed ? version.passed : version.standing).push_back(fault);
  }
  return version;
}

std::vector<Fault> still_inherited(std::span<const Fault> inherited, const Evidence& evidence) {
  std::vector<Fault> remaining;
  std::ranges::copy_if(inherited, std::back_inserter(remaining), [&](const Fault& fault) {
    return !has_passed(evidence, fault) && !has_failed_too(evidence, fault);
  });
  return remaining;
}

bool extends(const Setup& setup, const Setup& base) {
  return setup != base && std::ranges::all_of(base, [&](const auto& variable) {
           const auto found = setup.find(variable.first);
           return found != setup.end() && has_flags(found->second, variable.second);
         });
}

void inherit_from_setup(std::vector<Fault>& inherited, const Evidence& evidence, std::span<const Fault> its_inherited) {
  append(inherited, faults_to_hand_on(evidence, its_inherited));
  append(inherited, still_inherited(its_inherited, evidence));
}

const Evidence& Inheritance::evidence_of(const Device& device, const Setup& setup) const {
  static const Evidence kNone;
  const std::string key = build_key(device, setup);
  const auto found = std::ranges::find_if(builds_, [&](const Evidence& build) {
    return build.subject.device.driver_version.value_or(0) == device.driver_version.value_or(0) && build.key() == key;
  });
  return found != builds_.end() ? *found : kNone;
}

std::vector<Fault> Inheritance::inherited_by(const Device& device, const Setup& setup) {
  std::set<Setup> bases;
  for (const Evidence& build : builds_) {
    if (extends(setup, build.subject.setup)) {
      bases.insert(build.subject.setup);
    }
  }
  std::vector<Fault> inherited = from_lineage(device, setup);
  for (const Setup& base : bases) {
    inherit_from_setup(inherited, evidence_of(device, base), from_lineage(device, base));
  }
  return inherited;
}

std::vector<Fault> Inheritance::from_lineage(const Device& device, const Setup& setup) {
  const auto [lineage, is_new] = walked_.try_emplace(lineage_key(device, setup));
  std::map<std::string, VersionFaults>& versions = lineage->second;
  if (is_new) {
    std::map<std::string, std::vector<const Evidence*>> by_position;
    for (const Evidence* build : lineage_of({device, setup}, builds_)) {
      by_position[version_position(build->subject.device)].push_back(build);
    }
    std::span<const Fault> older;
    for (const auto& [position, builds] : by_position) {
      const VersionFaults& version = versions.emplace(position, faults_at_version(older, builds)).first->second;
      older = version.standing;
    }
  }
  const std::string position = version_position(device);
  const auto newer = versions.upper_bound(position);
  return newer != versions.begin() ? std::prev(newer)->second.inherited_at(position) : std::vector<Fault>();
}

}  // namespace vkvet
