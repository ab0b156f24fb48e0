#pragma once

// Verdicts, limits and ranked variants for one device, each with its reason. docs/policy.md gives the logic.

#include "quirks/evidence/inheritance.hpp"
#include "quirks/policy/rankings.hpp"

namespace vkvet {

enum class Verdict { kUnknown, kAllow, kSlow, kDeny, kUnsupported };
inline constexpr std::array<std::string_view, 5> kVerdictNames{"unknown", "allow", "slow", "deny", "unsupported"};
constexpr std::string_view to_string(Verdict verdict) { return kVerdictNames.at(static_cast<std::size_t>(verdict)); }

// From the weakest to the strongest.
enum class Source { kDefault, kRule, kInherited, kMeasured, kOverride, kCapability };
inline constexpr std::array<std::string_view, 6> kSourceNames{"default",  "rule",     "inherited",
                                                              "measured", "override", "capability"};
constexpr std::string_view to_string(Source source) { return kSourceNames.at(static_cast<std::size_t>(source)); }

struct Decision {
  Verdict verdict = Verdict::kUnknown;
  Source source = Source::kDefault;
  std::string reason;

  // Unknown not for want of evidence, but because of a failure.
  bool is_in_doubt() const { return verdict == Verdict::kUnknown && source != Source::kDefault; }

  bool operator==(const Decision&) const = default;
};

// One of kCappableLimits, or a key of Result::findings. A Vulkan limit is capped if its source is a rule or an
// override.
struct Limit {
  std::uint64_t value = 0;
  Source source = Source::kDefault;
  std::string reason;
  std::optional<std::uint64_t> advertised;
};

enum class RuleState { kApplies, kMayApply, kLifted, kIgnored };
inline constexpr std::array<std::string_view, 4> kRuleStateNames{"applies", "may_apply", "lifted", "ignored"};

// A rule or override that reaches the device, or may. Only kApplies has an effect.
struct RuleStatus {
  Rule rule;
  RuleState state = RuleState::kApplies;
  std::string reason;  // What the report lacks, what lifted the rule, or what would.
};

struct VariantPolicy {
  std::string name;
  std::vector<std::string> features;
  bool reduced_precision = false;
  Decision decision;                                 // An "allow" holds only for the sizes that it covers.
  std::vector<Size> verified;                        // The passes that no other covers, the most bytes first.
  std::vector<std::pair<Size, TuningText>> tunings;  // Of its passes, the fewest bytes first.
  std::uint64_t next_boundary = 0;  // The first limit or 32-bit boundary, in bytes, that no pass went beyond.

  bool covers(Size size) const;
};

struct FamilyPolicy {
  std::vector<VariantPolicy> variants;
  std::vector<Ranking> rankings;  // By size.
  NearestSize nearest_size;       // Among the rankings.
  ShapeRankings shapes;
};

// Whether the device computes at all. A broken one has no "allow", and every interface says so before anything else.
struct Health {
  enum class State { kUnknown, kWorking, kBroken };

  State state = State::kUnknown;
  std::string reason;

  bool is_broken() const { return state == State::kBroken; }
};

inline constexpr std::array<std::string_view, 3> kHealthNames{"unknown", "working", "broken"};

constexpr std::string_view to_string(Health::State state) { return kHealthNames.at(static_cast<std::size_t>(state)); }

// A setting that made one of another engine's own tests pass.
struct EngineCure {
  std::string engine;
  std::string setting;  // As NAME=VALUE.
  std::string reason;
};

struct Policy {
  Subject subject;
  Stamp probed = 0;  // The newest run on this build; zero if there is none.
  Health health;
  std::map<std::string, Decision, std::less<>>
      features;                                      // All of kFeatures, and the parts that anything is known about.
  std::map<std::string, Limit, std::less<>> limits;  // Those that anything is known about.
  std::map<std::string, FamilyPolicy, std::less<>> families;
  std::vector<RuleStatus> rules;
  std::vector<Fault> faults;
  std::vector<Fault> inherited;
  std::vector<Fault> hangs;         // They deny nothing until they recur, but may have reset the GPU.
  std::vector<std::string> advice;  // From other engines' tests.
  std::vector<EngineCure> cures;    // Likewise.
};

// `rules` holds the overrides too. `evidence` is of the subject's own build; `inherited` is as in inheritance.hpp.
Policy derive_policy(const Subject& subject, std::span<const Rule> rules, const Evidence& evidence = {},
                     std::span<const Fault> inherited = {});

// The same, finding the subject's own build and those it inherits from among `builds`, which may hold any others.
Policy derive_policy_among(const Subject& subject, std::span<const Rule> rules, std::span<const Evidence> builds);

// The health of such a policy, by the build's own evidence alone.
Health own_health(const Evidence& evidence);

// What the cost model of picks takes this device's dispatches and passes over memory to cost.
DeviceCosts measured_costs(const Policy& policy, const Evidence& evidence);

// The verdict on a feature or on a part of one, listed in the policy or not. Does not allocate.
const Decision& decide_feature(const Policy& policy, std::string_view name);

// The policy for any variant, measured or not. An "allow" holds only for the sizes that its VariantPolicy covers.
Decision decide_variant(const Policy& policy, std::string_view family, std::string_view variant,
                        const std::vector<std::string>& features);

// Why a rule or an earlier run expects this planned result to reset the GPU; empty if none does.
std::optional<std::string> reset_risk(const Policy& policy, const Result& planned);

// The failures, own or inherited, that a probe should try again whatever its suite. They point into the policy. Ask
// reset_risk() before running one.
std::vector<const Fault*> retests(const Policy& policy);

}  // namespace vkvet
