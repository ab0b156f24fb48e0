#pragma once

#include <functional>

#include "probe/cases/shader_case_runner.hpp"
#include "probe/supervision/care.hpp"
#include "probe/supervision/journal.hpp"
#include "probe/supervision/progress.hpp"
#include "probe/supervision/schedule.hpp"
#include "probe/supervision/second_opinion.hpp"
#include "probe/supervision/worker.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

using ReasonToSkip = std::function<std::optional<std::string>(const Result& planned)>;

// An earlier failure to try again, as it failed.
struct Retest {
  std::string case_id;
  std::string variant;
  Tuning tuning;
  std::optional<std::uint32_t> seed;
  std::uint32_t clean_tries_wanted = 1;  // More than one for a failure that does not show on every try.
};

struct ProbeSettings {
  std::filesystem::path home;  // The data folder.
  Deadlines deadlines;
  bool risky = false;       // Run what is expected to reset the GPU, and repeat what did.
  ReasonToSkip reset_risk;  // What rules and earlier runs expect; not asked when `risky`.
  ReasonToSkip excluded;    // What the user does not want run.
  std::vector<Retest> retests;
  std::set<std::string> cases_of_slowness_rules;  // Their times keep or lift a rule, so all their variants are tuned.
  // Gets what the reference says of a shader case beyond its result, in place of the terminal. May be empty.
  std::function<void(const Result&, const std::string& full_detail)> take_full_detail;
  // Without these two a probe gives no answer before its end, and does not calibrate picks.
  std::function<Policy()> policy_so_far;       // As it would be if the run ended now.
  std::function<std::string()> publish_early;  // Puts that policy to use, and returns what to tell the user of it.
};

// The probe of one device while it goes on: all that the stages in probe/stages do to the device and to the journal.
// What runs a job throws Interrupted, and DeviceUnavailable if the device does not come back.
class DeviceProbe {
 public:
  DeviceProbe(const LocalDevice& device, Journal& journal, std::size_t entry, const ProbeSettings& settings);

  const LocalDevice& device() const { return *device_; }
  const ProbeSettings& settings() const { return *settings_; }
  const ProbeRequest& request() const { return journal_->request(); }
  const JournalEntry& entry() const { return journal_->entries()[entry_]; }
  // Recording a result may move them: loop by index, or over a copy.
  const std::vector<Result>& results() const { return entry().run.results; }
  const SuiteBudget& suite_budget() const { return suite_budget_; }
  // Its cases, as against those that calibration adds.
  std::set<std::string> cases_besides_calibration() const;
  double seconds_spent() const { return seconds_since(began_); }

  // What the progress line says before the id of each result.
  void set_stage(std::string stage) { stage_ = std::move(stage); }

  // The case's results before they run.
  std::vector<Result> variants_of(const std::string& case_id) const;
  // What has been recorded of a planned result; null if nothing has.
  const Result* find_result(const Result& planned) const;
  // Empty if the case has no such variant on this device.
  std::optional<Result> planned_result(const std::string& case_id, const std::string& variant) const;
  // The result as skipped, with the reason, if it must not run.
  std::optional<Result> as_skipped(const Result& planned) const;
  Job job_for(const Result& planned) const;

  void open();
  void say(std::string_view line) { progress_.say(line); }
  // The default tunings of those that are of our kernels and may run.
  void compile_ahead(std::vector<Result> planned);
  // `job` says which tunings.
  void compile_ahead(std::span<const Result> planned, const Job& job);
  // Gets a planned result its verdict, or skips it, and records it.
  void judge(const Result& planned);
  void judge(const Result& planned, const Job& job);
  // The same for the wanted variants of a case that have no outcome yet.
  void judge_variants(const std::string& case_id, const std::function<bool(const Result& planned)>& wanted);
  // Runs the job once, and records only that it was started.
  Result attempt(const Job& job);
  // Records a result, and first repeats it if it failed, to tell a flake from a certainty.
  void settle(Result result, Job job);
  // It keeps the seconds that it was first recorded with, which are those of the attempt before.
  void record(const Result& result);
  // The next job gets a fresh process.
  void close_worker();
  // The same, without waiting for the old one to close the device.
  void discard_worker() { worker_.discard(); }

  // Ends the run. With a reason, it is incomplete, and what is pending stays skipped.
  void finish(const std::optional<std::string>& why_cut_short);

 private:
  std::optional<std::string> reset_risk(const Result& planned) const;
  std::uint32_t attempts_wanted(const Result& failed) const;
  Result attempt_shader_case(const Job& job, const Result& planned);
  Result run_job(const Job& job, const Result& planned);
  void wait_out_resets();
  void reopen();

  const LocalDevice* device_;
  Journal* journal_;
  std::size_t entry_;
  const ProbeSettings* settings_;
  Selection selection_;
  SuiteBudget suite_budget_;
  LossLimit losses_;
  Worker worker_;
  SecondOpinions second_opinions_{device_->capabilities};
  ShaderCaseRunner case_runner_;
  std::set<std::string> said_in_full_;  // The ids of those results.
  Progress progress_;
  Clock::time_point began_ = Clock::now();
  std::string stage_;
  mutable std::vector<Result> last_planned_;     // Jobs come case by case, and planning one takes milliseconds.
  std::optional<Result> hang_ = entry().hang();  // What a resumed probe was running when the machine went down.
  double attempt_s_ = 0;                         // How long the last attempt took.
};

}  // namespace vkvet
