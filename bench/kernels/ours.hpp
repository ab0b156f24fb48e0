#pragma once

#include <set>

#include "probe/supervision/worker.hpp"

namespace vkvet {

// Our side of the benchmark. Everything that it times is checked first.
class Ours {
 public:
  Ours(const LocalDevice& device, std::uint32_t seed, double tuning_s)
      : device_(device), worker_(device), seed_(seed), tuning_s_(tuning_s) {}

  // The fastest variant, after a search of the tunings of those that come close. `without` names a feature to avoid.
  std::optional<Result> fastest(const std::string& case_id, std::string_view without = "");

  // A line for each tuning of each variant of CASE, or of CASE@VARIANT, the fastest first.
  std::string every_tuning(const std::string& id);

  // The seconds from starting a worker until it has checked all of these, each with its variant's default tuning.
  double verdict_seconds(const std::vector<Result>& results);

  // The variants that failed their check, and so have no time.
  const std::set<std::string>& failures() const { return failures_; }

 private:
  Result run(const Result& planned, Job job);
  // Also notes a failure.
  Result checked(const Result& planned, const Job& job);
  // Each of these with the mean of so many timings as its one sample. They take turns, and so meet the same noise.
  std::vector<Result> timed(std::vector<Result> chosen, int rounds);

  LocalDevice device_;
  Worker worker_;
  std::uint32_t seed_;
  double tuning_s_;
  std::set<std::string> failures_;
  std::vector<Result> so_far_;
};

}  // namespace vkvet
