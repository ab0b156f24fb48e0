#pragma once

// How a supervisor talks to vkvet-worker, the only program that loads a driver. Messages are JSON, one a line.
//
//   vkvet-worker list        prints an array of FoundDevice for the drivers that the loader finds
//   vkvet-worker run INDEX   opens that device, sends kReady, and answers each Job on standard input with kResult
//   vkvet-worker run-cases INDEX NAME...   the same for shader cases, with these features and extensions enabled too
//
// Whatever the driver prints goes to standard error. The worker ends with its input or its parent. It also ends after
// a `device_lost` result, so the next job needs a new one. Its own failures end it with kFatal.

#include "base/json/json.hpp"
#include "compute/vulkan/found_device.hpp"
#include "compute/worker/staged_case.hpp"
#include "quirks/model/result.hpp"
#include "quirks/policy/cost_model.hpp"

namespace vkvet {

struct Job {
  std::string case_id;
  std::string variant;
  std::optional<StagedCase> shader_case;  // Then a `pass` means only that it ran, and that its output is saved.
  std::uint32_t seed = 0;
  std::optional<double> budget_s;  // Skip the job as soon as it is projected to take longer.
  double timing_s = 0.02;          // How long to spend on timing samples; 0 for a verdict alone.
  double tuning_s = 0;             // How long to search tile and workgroup sizes; 0 for the variant's defaults.
  std::uint32_t most_tunings = 0;  // How many the search may try; 0 for all, and for other splits of the best.
  std::uint32_t most_trials = 6;   // How many it may keep for picks. With 1 that is the fastest, with no other splits.
  std::optional<DeviceCosts> costs;             // For choosing those. Without them the worker guesses.
  std::map<std::string, std::uint32_t> tuning;  // Sizes to use instead, from an earlier result or from policy.
  std::uint32_t uses = 1;                       // Run and check this often on the same buffers and pipelines.
  bool beyond_limits = false;
  bool host_clock = false;    // Time from submitting to the end of the wait, not by timestamps.
  bool compile_only = false;  // Make its pipelines, and run nothing.
  // With ids here (CASE@VARIANT) nothing runs: their shaders are compiled on all cores, for later jobs to find.
  std::vector<std::string> compile_ahead;
  bool in_background = false;  // The answer comes at once, and that compiling goes on beside the later jobs.
};

struct Event {
  enum class Kind {
    kReady,      // `device` and `notes` are set.
    kCompiling,  // The driver's compiler is at work until the next event.
    kRunning,    // The job is running and has made progress; repeated several times a second between submissions.
    kResult,     // `result` is set.
    kFatal,      // `message` says why the worker cannot go on. It blames no driver.
  };

  Kind kind = Kind::kRunning;
  std::optional<FoundDevice> device;
  std::map<std::string, std::string> notes;
  std::vector<Tuning> tunings;  // Unless empty, the tunings that the job compiles or runs from now on.
  std::optional<Result> result;
  std::string message;
  bool compiles_ahead = false;  // With kResult: shaders are still being compiled in the background.

  bool is_progress() const { return kind == Kind::kCompiling || kind == Kind::kRunning; }
};

void to_json(Json& json, const FoundDevice& device);
void from_json(const Json& json, FoundDevice& device);
void to_json(Json& json, const Job& job);
void from_json(const Json& json, Job& job);
void to_json(Json& json, const Event& event);
void from_json(const Json& json, Event& event);

}  // namespace vkvet
