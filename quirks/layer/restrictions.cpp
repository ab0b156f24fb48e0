#include "quirks/layer/restrictions.hpp"

#include <algorithm>
#include <array>

#include "base/core/strings.hpp"
#include "quirks/layer/known_engines.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet::layer {
namespace {

struct Dependency {
  std::string_view feature;
  std::string_view needs;
};

// Every device with cooperative matrices has ballots, so programs do not ask for them.
constexpr std::array<Dependency, 3> kDependencies{{
    {.feature = "coopmat", .needs = "subgroup_ballot"},
    {.feature = "coopmat2", .needs = "coopmat"},
    {.feature = "coopmat2", .needs = "buffer_address"},
}};

// A feature that programs have another path for, so that doubt is enough to hide it.
struct Dispensable {
  std::string_view feature;
  bool is_own_path =
      false;  // It selects whole kernels, so it goes even if the evidence points at none of the features.
};

// Those that the fewest kernels use come first. Programs do not run without 8-bit integers or 16-bit storage.
constexpr std::array<Dispensable, 10> kDispensableFeatures{{
    {.feature = "coopmat2", .is_own_path = true},
    {.feature = "coopmat", .is_own_path = true},
    {.feature = "bf16", .is_own_path = true},
    {.feature = "int_dot", .is_own_path = true},
    {.feature = "buffer_address"},
    {.feature = "subgroup_size_control"},
    {.feature = "subgroup_shuffle"},
    {.feature = "subgroup_ballot"},
    {.feature = "subgroup_arithmetic"},
    {.feature = "fp16"},
}};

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
  return std::ranges::any_of(fault.blamed, is_hidden) || std::ranges::any_of(fault.failure.features, is_hidden);
}

class Builder {
 public:
  Builder(const Policy& policy, std::string_view engine) : policy_(policy), engine_(find_known_engine(engine)) {}

  Restrictions build(const std::vector<std::string>& requested) && {
    hide_denied();
    hide_what_fails_in_engine();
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
      const std::optional<FeaturePart> part = parse_feature_part(feature);
      const bool goes_with_wider = part && has_verdict(policy_, part->wider().name, Verdict::kDeny);
      if (decision.verdict == Verdict::kDeny && !goes_with_wider) {
        hide(feature, HideCause::kDenied, decision.reason);
      }
    }
  }

  // A fault that vkvet has reproduced in one engine's shaders denies nothing to other programs, and no pass of vkvet's
  // own kernels says anything of it.
  void hide_what_fails_in_engine() {
    for (const auto& [rule, state, reason] : policy_.rules) {
      if (engine_ == nullptr || state != RuleState::kApplies || !rule.reproduced || !rule.breaks(engine_->name)) {
        continue;
      }
      for (const std::string& feature : rule.features) {
        const auto decision = policy_.features.find(feature);
        if (decision == policy_.features.end() || decision->second.source != Source::kOverride) {
          hide(feature, HideCause::kSuspected, concat("rule ", rule.name, ": ", rule.symptom));
        }
      }
    }
  }

  // Goes on until nothing more follows.
  void hide_implied() {
    std::size_t hidden_before = 0;
    while (restrictions_.hidden.size() > hidden_before) {
      hidden_before = restrictions_.hidden.size();
      for (const auto& [feature, needs] : kDependencies) {
        if (restrictions_.hides(needs)) {
          hide(feature, HideCause::kImplied, concat("it needs ", needs));
        }
      }
      restrict_subgroup_sizes();
      hide_for_engine();
    }
  }

  void hide_for_engine() {
    if (engine_ == nullptr || engine_->consequences == nullptr) {
      return;
    }
    for (const auto& [feature, reason] : engine_->consequences(restrictions_, policy_.subject.capabilities)) {
      hide(feature, HideCause::kImplied, reason);
    }
  }

  bool hides_subgroup_size(std::uint64_t size) const {
    const FeaturePart part{.kind = FeaturePart::Kind::kSubgroupSize, .subgroup_size = static_cast<std::uint32_t>(size)};
    return restrictions_.hides(part.name());
  }

  // A range can lose only its low end: the largest size is the default one on every known GPU. The known engines must
  // see the true range, since they tell architectures apart by it, or let the driver choose any size.
  void restrict_subgroup_sizes() {
    constexpr std::uint64_t kLargestSize = 128;
    const Capabilities& capabilities = policy_.subject.capabilities;
    const std::uint64_t smallest = std::max<std::uint64_t>(capabilities.limit("minSubgroupSize").value_or(1), 1);
    const std::uint64_t largest = std::min(capabilities.limit("maxSubgroupSize").value_or(kLargestSize), kLargestSize);
    std::uint64_t least = smallest;
    while (engine_ == nullptr && least < largest && hides_subgroup_size(least)) {
      least *= 2;
    }
    for (std::uint64_t size = least; size <= largest; size *= 2) {
      if (hides_subgroup_size(size)) {
        hide("subgroup_size_control", HideCause::kImplied,
             concat("a subgroup size of ", std::to_string(size), " cannot be hidden alone"));
      }
    }
    const bool is_narrowed = least > smallest && !restrictions_.hides("subgroup_size_control");
    restrictions_.least_subgroup_size = is_narrowed ? static_cast<std::uint32_t>(least) : 0;
  }

  // Hiding any one feature of a failing kernel keeps programs off its path.
  void hide_suspects() {
    if (policy_.health.is_broken()) {
      return;
    }
    for (const auto& [feature, is_own_path] : kDispensableFeatures) {
      if (!has_verdict(policy_, feature, Verdict::kUnknown)) {
        continue;
      }
      for (const Fault* fault : standing_faults(policy_)) {
        const bool is_suspect = is_own_path ? fault->uses(feature) : std::ranges::count(fault->suspected, feature) > 0;
        if (is_suspect && !avoids(restrictions_, *fault)) {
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
  const KnownEngine* engine_;  // Null for any other program.
  Restrictions restrictions_;
};

}  // namespace

bool has_verdict(const Policy& policy, std::string_view feature, Verdict verdict) {
  const auto found = policy.features.find(feature);
  return found != policy.features.end() && found->second.verdict == verdict;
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
