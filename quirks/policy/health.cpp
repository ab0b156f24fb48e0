// Whether a device computes at all.

#include "base/core/strings.hpp"
#include "quirks/policy/parts.hpp"

namespace vkvet {
namespace {

// The canary's fault if there is one, since that is the plainest to show.
const Fault* breaking_fault(std::span<const Fault> faults, const FaultTest& counts) {
  const Fault* found = nullptr;
  for (const Fault& fault : faults) {
    if (fault.breaks_device && counts(fault) && (found == nullptr || fault.family == kCanary)) {
      found = &fault;
    }
  }
  return found;
}

Health broken_by(const Fault& fault) {
  const char* finding =
      fault.family == kCanary ? "the simplest kernel fails: " : "most portable kernels fail, such as ";
  const char* advice = fault.failure.clean_tries_needed() > 0 ? "; it was seen once, so run `vkvet probe` again"
                                                              : "; install another version of the driver";
  return {Health::State::kBroken, concat(finding, describe(fault), advice)};
}

}  // namespace

Health judge_health(const Policy& policy, const Evidence& evidence) {
  const auto any = [](const Fault&) { return true; };
  if (const Fault* own = breaking_fault(policy.faults, any)) {
    return broken_by(*own);
  }
  const Fault* inherited = breaking_fault(policy.inherited, any);
  if (inherited != nullptr) {
    const std::string driver_build = build_key(policy.subject.device, {});
    const auto is_this_driver = [&](const Fault& fault) { return fault.driver_build == driver_build; };
    if (const Fault* in_other_setup = breaking_fault(policy.inherited, is_this_driver)) {
      return broken_by(*in_other_setup);
    }
  }
  const VariantEvidence* canary = evidence.find_variant(kCanary, kPortable);
  const bool canary_hung = std::ranges::count(policy.hangs, kCanary, &Fault::family) > 0;
  if (canary != nullptr && !canary->passes.empty() && !canary_hung) {
    return {Health::State::kWorking, "the simplest kernel passes on this driver build"};
  }
  if (canary_hung) {
    return {Health::State::kUnknown, "the simplest kernel hung once; to retest it: vkvet probe --risky"};
  }
  if (inherited != nullptr) {
    return {Health::State::kUnknown,
            concat("it was broken on driver ", inherited->driver_version, "; to test this build: vkvet probe")};
  }
  return {Health::State::kUnknown, "the simplest kernel has not run on this driver build; to run it: vkvet probe"};
}

}  // namespace vkvet
