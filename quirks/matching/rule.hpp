#pragma once

// Quirk rules and the user's overrides. docs/policy.md describes their files.

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "quirks/model/capabilities.hpp"
#include "quirks/model/device.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {

// What a rule or a policy is about.
struct Subject {
  Device device;
  Setup setup;
  Capabilities capabilities;
};

// Half-open. A development build is inside if it leads to `from`, and also if it leads to `fixed_in`.
struct VersionRange {
  std::optional<Version> from;
  std::optional<Version> fixed_in;
  // For a fault whose fix is not known: the newest version that had it, after which the rule only may apply, and the
  // oldest later one that was seen without it.
  std::optional<Version> last_seen_in;
  std::optional<Version> works_in;

  const std::optional<Version>& first_good() const { return fixed_in ? fixed_in : works_in; }

  bool operator==(const VersionRange&) const = default;
};

// "Fixed in driver 25.3.0.", "Last seen in driver 26.0.3; 26.1.6 works.", or nothing.
std::string describe_fix(const VersionRange& versions);

// Holds if every field that is not empty does; a list holds if one of its items does.
struct Match {
  std::vector<std::uint32_t> vendors;
  std::vector<std::string> drivers;
  std::vector<std::uint32_t> device_ids;
  std::vector<std::string> names;  // Globs.
  std::vector<std::string> architectures;
  std::vector<std::string> types;
  std::vector<std::string> os;
  VersionRange versions;  // Of the driver.
  VersionRange kernels;   // Of the OS kernel.
  VersionRange api;       // The device's Vulkan version.
  Setup setup;            // Variables that must be set, each to a value that fits the glob.

  bool operator==(const Match&) const = default;
};

// The limits that a rule may cap. The first five are Vulkan's.
inline constexpr std::array<std::string_view, 7> kCappableLimits{"maxBufferSize",
                                                                 "maxMemoryAllocationSize",
                                                                 "maxStorageBufferRange",
                                                                 "maxComputeSharedMemorySize",
                                                                 "maxComputeWorkGroupInvocations",
                                                                 "submission_ms",
                                                                 "submission_flops"};

struct Effect {
  std::vector<std::string> deny;           // Features, or parts of features.
  std::vector<std::string> deny_variants;  // Globs of FAMILY@VARIANT.
  std::map<std::string, std::uint64_t> cap;
  std::optional<std::uint32_t> subgroup_size;
  std::vector<std::string> allow;         // Features. Only an override has these.
  std::vector<std::string> ignore_rules;  // Only an override has these.

  bool operator==(const Effect&) const = default;
};

inline constexpr std::array<std::string_view, 5> kRuleKinds{"wrong", "crash", "device_lost", "slow", "limit"};

struct Rule {
  std::string name;
  bool is_override = false;
  std::string symptom;  // For an override, the user's reason.
  std::string kind;     // One of kRuleKinds.
  bool reproduced = false;
  std::vector<std::string> evidence;  // Links.
  std::string advice;                 // What a program can do about it.
  Match match;
  std::vector<Match> exceptions;
  Effect effect;
  std::string case_id;     // The reproducing case, as CASE or CASE@VARIANT. Without one nothing lifts the rule.
  double min_speedup = 0;  // On that case, of what the rule denies over the best without. Zero: any speed.
  std::vector<std::string> affects;  // Globs of the ids, ours or an engine's, whose failure this rule may explain.
  bool resets_gpu = false;

  std::string workaround;             // What a user can do about it.
  std::vector<std::string> settings;  // Variables that avoid it, as NAME=VALUE.
  // These four tie the rule to a report. Of each that is not empty, one item must fit.
  std::vector<std::string> errors;    // Parts of the lines that tell of the fault, as globs.
  std::vector<std::string> mentions;  // Words, such as a model's name, in any case.
  std::vector<std::string> engines;   // Those that the fault is known from.
  std::vector<std::string> features;  // Those that must be in use. By default, those that it denies.

  // Whether somebody who cannot change a shader can act on it.
  bool is_for_users() const { return !workaround.empty() || !settings.empty() || !effect.deny.empty(); }

  // Whether any program on the engine may meet the fault, whatever its model, and fail by it.
  bool breaks(std::string_view engine) const {
    return std::ranges::count(engines, engine) > 0 && mentions.empty() && kind != "slow" && kind != "limit";
  }

  // Advice changes no verdict and no limit.
  bool is_advice() const { return effect == Effect{}; }

  bool operator==(const Rule&) const = default;
};

// Its settings and its workaround, as sentences. Empty if it has neither.
std::string describe_workaround(const Rule& rule);

enum class Applies { kNo, kMaybe, kYes };

struct Applicability {
  Applies applies = Applies::kNo;
  std::vector<std::string_view> missing;  // For kMaybe, what the report does not say: "the driver version".
  bool doubts_gpu = false;                // It does not show that the GPU or the driver is of the rule's kind.
  bool is_past_last_seen = false;         // The driver is newer than any on which the fault was seen.
};

Applicability applicability(const Rule& rule, const Subject& subject);

// Whether the rule may explain a failure of this case or result: it is the reproducing case, or fits `affects`.
bool explains(const Rule& rule, std::string_view id);

// Whether the rule denies the variant by name. Does not allocate.
bool names_variant(const Rule& rule, std::string_view family, std::string_view variant);

// Whether the rule denies the variant, by name or through one of its features.
bool denies_variant(const Rule& rule, std::string_view family, std::string_view variant,
                    const std::vector<std::string>& features);

}  // namespace vkvet
