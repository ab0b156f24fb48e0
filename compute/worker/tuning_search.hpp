#pragma once

#include <set>

#include "compute/worker/job_context.hpp"

namespace vkvet {

// The tunings that have passed their check in this process. A shape may give a tuning other pipelines, and then it
// counts as another.
class PassedTunings {
 public:
  void add(const Result& result, const Tuning& tuning, const Plan& plan);
  bool contains(const Result& result, const Tuning& tuning, const Plan& plan) const;

 private:
  struct Key {
    std::string family;
    std::string variant;
    Tuning tuning;
    std::vector<Program> programs;

    auto operator<=>(const Key&) const = default;
  };

  static Key key_of(const Result& result, const Tuning& tuning, const Plan& plan);

  std::set<Key> passed_;
};

// Searches the tunings of one job, within its time for that.
class TuningSearch {
 public:
  // `check` runs a plan on the job's case, and throws JobEnded unless every element is right.
  TuningSearch(const JobContext& context, PassedTunings& passed, std::function<void(const Plan&)> check)
      : context_(context), passed_(&passed), check_(std::move(check)) {}

  // Times the variant's likeliest tunings, the first however long it takes. Returns the fastest, which is not checked.
  Tuning find_fastest();

  // Whether it has timed enough tunings to tell a poor default from a slow variant.
  bool was_thorough() const;

  // The few that picks by shape should choose from, the fastest first. What has not passed yet is checked now or, if
  // the time is up, left out. The caller must have checked the fastest.
  std::vector<TuningTrial> checked_trials(const DeviceCosts& device);

 private:
  struct Timed {
    Tuning tuning;
    double seconds = 0;
  };

  double seconds_spent() const;
  bool has_time() const { return seconds_spent() < ends_at_s_; }
  void time_all(std::span<const Tuning> tunings);
  void time_one(const Tuning& tuning, const Plan& plan);
  std::vector<Tuning> other_splits_of_the_best() const;
  std::vector<TuningTrial> unchecked_trials() const;
  bool has_passed(const Tuning& tuning);
  void keep_splits_that_pass(std::span<TuningTrial> trials);

  JobContext context_;
  PassedTunings* passed_;
  std::function<void(const Plan&)> check_;
  double ends_at_s_ = 0;
  std::vector<Timed> timed_;  // The fastest first.
};

}  // namespace vkvet
