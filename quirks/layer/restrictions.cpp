#include "quirks/layer/restrictions.hpp"

#include <algorithm>
#include <array>

#include "base/core/strings.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

struct Dependency {
  std::string_view feature;
  std::string_view needs;
};

// A row comes after those that can hide what it needs. Every device with cooperative matrices has ballots, so programs
// do not ask: ggml asserts them.
constexpr std::array<Dependency, 3> kDependencies{{
    {.feature = "coopmat", .needs = "subgroup_ballot"},
    {.feature = "coopmat2", .needs = "coopmat"},
    {.feature = "coopmat2", .needs = "buffer_address"},
}};

// The features that programs have another path for, so that a suspicion is enough to hide them. The first ones are
// used by the fewest kernels. 8-bit integers and 16-bit storage are left out, since programs do not run without them.
constexpr std::array<std::string_view, 10> kDispensableFeatures{"coopmat2",
                                                                "coopmat",
                                                                "bf16",
                                                                "int_dot",
                                                                "buffer_address",
                                                                "subgroup_size_control",
                                                                "subgroup_shuffle",
                                                                "subgroup_ballot",
                                                                "subgroup_arithmetic",
                                                                "fp16"};

std::vector<const Fault*> standing_faults(const Policy& policy) {
  std::vector<const Fault*> faults;
  for (const auto* list : {&policy.faults, &policy.inherited}) {
    for (const Fault& fault : *list) {
      faults.push_back(&fault);
    }
  }
  return faults;
}

bool avoids(const Restrictions& restrictions, const Fault& fault) {
  const auto is_hidden = [&](const std::string& feature) { return restrictions.hides(feature); };
  return std::ranges::any_of(fault.blamed, is_hidden) || std::ranges::any_of(fault.suspected, is_hidden);
}

class Builder {
 public:
  Builder(const Policy& policy, std::string_view engine) : policy_(policy), engine_(engine) {}

  Restrictions build(const std::vector<std::string>& requested) && {
    hide_denied();
    for (const std::string& feature : requested) {
      hide(feature, HideCause::kRequested, "as asked");
    }
    hide_implied();
    hide_suspects();
    cap_limits();
    return std::move(restrictions_);
  }

 private:
  void hide(std::string_view feature, HideCause cause, std::string reason) {
    if (!has_verdict(policy_, feature, Verdict::kUnsupported)) {
      restrictions_.hidden.try_emplace(std::string(feature), Hidden{cause, std::move(reason)});
    }
  }

  void hide_denied() {
    for (const auto& [feature, decision] : policy_.features) {
      if (decision.verdict == Verdict::kDeny) {
        hide(feature, HideCause::kDenied, decision.reason);
      }
    }
  }

  void hide_implied() {
    for (const auto& [feature, needs] : kDependencies) {
      if (restrictions_.hides(needs)) {
        hide(feature, HideCause::kImplied, concat("it needs ", needs));
      }
    }
    for (const std::uint32_t size : hidden_subgroup_sizes()) {
      if (!can_leave_out_of_range(size)) {
        hide("subgroup_size_control", HideCause::kImplied,
             concat("a subgroup size of ", std::to_string(size), " cannot be hidden alone"));
      }
    }
  }

  std::vector<std::uint32_t> hidden_subgroup_sizes() const {
    constexpr std::uint32_t kLargestSubgroupSize = 128;
    std::vector<std::uint32_t> sizes;
    for (std::uint32_t size = 1; size <= kLargestSubgroupSize; size *= 2) {
      if (restrictions_.hides_subgroup_size(size)) {
        sizes.push_back(size);
      }
    }
    return sizes;
  }

  // A range can lose only its ends, and must keep the default size, which is the largest on every known GPU with a
  // range. The known engines must see the true range: ggml tells architectures apart by it and asserts that its own
  // sizes are inside, and wgpu lets the driver choose any size.
  bool can_leave_out_of_range(std::uint32_t size) const {
    const Capabilities& capabilities = policy_.subject.capabilities;
    const std::uint64_t least = capabilities.limit("minSubgroupSize").value_or(size);
    const std::uint64_t most = capabilities.limit("maxSubgroupSize").value_or(size);
    if (size < least || size > most) {
      return true;
    }
    const bool is_at_low_end = size == least || restrictions_.hides_subgroup_size(size / 2);
    return is_at_low_end && size < most && engine_.empty();
  }

  // Hiding any one feature of a failing kernel keeps programs off its path.
  void hide_suspects() {
    for (const std::string_view feature : kDispensableFeatures) {
      if (!has_verdict(policy_, feature, Verdict::kUnknown)) {
        continue;
      }
      for (const Fault* fault : standing_faults(policy_)) {
        if (std::ranges::count(fault->suspected, feature) > 0 && !avoids(restrictions_, *fault)) {
          hide(feature, HideCause::kSuspected, concat("it may be the cause of a failure: ", describe(*fault)));
          hide_implied();
        }
      }
    }
  }

  void cap_limits() {
    for (const auto& [name, limit] : policy_.limits) {
      const bool is_vulkan_limit = name.starts_with("max");
      if (is_vulkan_limit && (limit.source == Source::kRule || limit.source == Source::kOverride)) {
        restrictions_.caps[name] = {limit.value, limit.reason};
      }
    }
  }

  const Policy& policy_;
  std::string_view engine_;
  Restrictions restrictions_;
};

}  // namespace

bool has_verdict(const Policy& policy, std::string_view feature, Verdict verdict) {
  const auto found = policy.features.find(feature);
  return found != policy.features.end() && found->second.verdict == verdict;
}

bool Restrictions::hides_subgroup_size(std::uint32_t size) const {
  return hides(FeaturePart{.kind = FeaturePart::Kind::kSubgroupSize, .subgroup_size = size}.name());
}

Restrictions restrictions_for(const Policy& policy, const std::vector<std::string>& requested,
                              std::string_view engine) {
  return Builder(policy, engine).build(requested);
}

std::vector<const Fault*> unavoided_faults(const Policy& policy, const Restrictions& restrictions) {
  std::vector<const Fault*> faults = standing_faults(policy);
  for (const Fault& hang : policy.hangs) {
    faults.push_back(&hang);
  }
  std::erase_if(faults, [&](const Fault* fault) { return avoids(restrictions, *fault); });
  return faults;
}

}  // namespace vkvet::layer
