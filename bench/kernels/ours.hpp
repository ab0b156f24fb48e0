#pragma once

#include <set>

#include "bench/kernels/figures.hpp"
#include "probe/supervision/worker.hpp"
#include "quirks/policy/rankings.hpp"

namespace vkvet {

// Our side of the benchmark. Everything that it times is checked first.
class Ours {
 public:
  Ours(const LocalDevice& device, std::uint32_t seed, double tuning_s)
      : device_(device), worker_(device), seed_(seed), tuning_s_(tuning_s) {}

  // Compiles the default tuning of every variant of these cases, all at once.
  void prepare(std::span<const std::string> cases);

  // The fastest variants, after a search of the tunings of those that come close. Their times are rough.
  ByPrecision<TimedChoice> search(const std::string& case_id);

  // Times each choice as ggml times its own. They take turns, and so meet the same noise.
  void time(const std::string& case_id, std::span<TimedChoice* const> choices);

  // A line for each tuning of each variant of CASE, or of CASE@VARIANT, the fastest first.
  std::string every_tuning(const std::string& id);

  // The seconds from starting a worker until it has checked all of these, each with its variant's default tuning.
  double verdict_seconds(const std::vector<Result>& results);

  // The variants that failed their check, and so have no time.
  const std::set<std::string>& failures() const { return failures_; }

 private:
  Result run(const Result& planned, Job job);

  LocalDevice device_;
  Worker worker_;
  std::uint32_t seed_;
  double tuning_s_;
  std::set<std::string> failures_;
  std::vector<Result> so_far_;
};

// Throws InputError if the case has no such variant.
Result planned_variant(const std::string& case_id, std::string_view variant, const Capabilities& capabilities);

}  // namespace vkvet
