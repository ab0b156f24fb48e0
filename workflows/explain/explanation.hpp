#pragma once

// What `explain` has to say. Its text, its JSON and its page are all written from this.

#include "base/json/json.hpp"
#include "engines/ggml/settings.hpp"
#include "engines/logs/log.hpp"
#include "quirks/policy/planned_case.hpp"

namespace vkvet {

// A rule that may explain a failure.
struct Suspect {
  std::size_t rule = 0;  // An index into Policy::rules.
  int score = 0;
  bool is_tied = false;    // More than its kind ties it to the failure.
  bool is_likely = false;  // It is tied and applies, and a log shows the failure.
};

// One thing that went wrong, whoever tells of it.
struct ShownFailure {
  enum class Witness { kLog, kEngineTest, kAuthor, kProbe };

  Witness witness = Witness::kLog;
  LoggedError error;                   // For a test or a probe, `line` is its detail.
  std::string test;                    // The engine's name of the test, or our CASE@VARIANT.
  std::optional<std::string> case_id;  // Our case with the same operation, types and shape.
  std::vector<Suspect> suspects;       // The likeliest first.
};

// A stored build of the report's GPU and driver version.
struct MeasuredBuild {
  std::string key;
  Stamp probed = 0;
  bool is_pulled = false;  // Only the pulled policy has it, so the local dashboard does not.
  bool counts = false;     // The report shows that it is this very build, so its results are in the policy.
  std::size_t failures = 0;
};

struct ExplainedDevice {
  // Without the rules about features that are off. They are left out of nothing else.
  Policy policy;
  std::string format;  // Of the report that named the device; "run" for a run.
  Involvement involvement = Involvement::kListed;
  bool is_accused = false;  // The report's title complains of it.
  std::set<std::string, std::less<>> features_off;
  std::vector<std::string_view> missing;  // Of "device", "driver", "driver_version", "os" and "limits".
  TestTally tally;
  std::vector<ShownFailure> failures;  // The most telling first.
  std::vector<PlannedCase> cases;      // Those that were asked about.
  std::vector<MeasuredBuild> measured;

  const Device& device() const { return policy.subject.device; }
  bool lacks(std::string_view part) const;

  // Whether the program leaves it alone, or the driver does not have it. Takes the part of a feature too.
  bool is_off(std::string_view feature) const;
};

struct Cause {
  // kKnown is for a fault that the device is known to have, in a report that shows none.
  enum class Confidence { kCertain, kLikely, kPossible, kUnknown, kKnown };

  Confidence confidence = Confidence::kUnknown;
  std::string text;
  std::string versions;  // What is known of the driver versions that have the fault.
  std::string rule;      // Empty if no rule says so.
  bool is_reproduced = false;
  std::string link;
};

std::string_view to_string(Cause::Confidence confidence);

struct NextStep {
  std::string text;
  std::string command;  // To paste into a shell, if there is one.
};

// The first screen.
struct Answer {
  std::size_t device = 0;   // An index into Explanation::devices.
  std::string description;  // Of that device.
  std::string alert;        // That it is broken.
  std::string others;       // The other devices, and whether one of them could be at fault.
  std::string problem;
  std::string quotation;  // The line that shows it.
  std::optional<std::string> case_id;
  std::optional<Cause> cause;  // Where nothing went wrong, the worst fault that is known of the device.
  NextStep next;
  std::string request;                   // The one thing to ask the reporter for.
  std::vector<std::string> other_rules;  // The next likeliest.
};

struct Explanation {
  std::vector<ExplainedDevice> devices;  // Never empty.
  Answer answer;
  EngineEnv ggml_env;
};

// {"answer", "devices", "ggml_env"}. A device is policy_json() with more keys: see docs/reports.md.
Json explanation_json(const Explanation& explanation);

enum class Detail { kAnswer, kAll };

std::string explanation_text(const Explanation& explanation, Detail detail);

// A limit on the size of one tensor.
struct SizeLimit {
  std::string_view name;
  std::string_view holder;  // What it limits: "buffer".
};

inline constexpr SizeLimit kSizeLimits[]{
    {"maxBufferSize", "buffer"}, {"maxMemoryAllocationSize", "allocation"}, {"maxStorageBufferRange", "binding"}};

}  // namespace vkvet
