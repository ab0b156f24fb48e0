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

  // The fastest few, for picks by shape. What has not passed yet is checked now or, if the time is up, left out. The
  // caller must have checked the fastest.
  std::vector<TuningTrial> checked_trials();

 private:
  struct Timed {
    Tuning tuning;
    double seconds = 0;
  };

  bool has_time() const { return clock_.seconds() < context_.job->tuning_s; }
  void time_all(std::span<const Tuning> tunings);
  void time_one(const Tuning& tuning, const Plan& plan);
  std::vector<Tuning> other_splits_of_the_best() const;
  bool has_passed(const Tuning& tuning);

  JobContext context_;
  PassedTunings* passed_;
  std::function<void(const Plan&)> check_;
  Stopwatch clock_;
  std::vector<Timed> timed_;  // The fastest first.
};

}  // namespace vkvet
