#pragma once

// Runs an engine's cases with the care that a GPU needs: it counts the resets, and keeps them apart.

#include "engines/engine_tests.hpp"
#include "probe/supervision/care.hpp"
#include "probe/supervision/progress.hpp"

namespace vkvet {

class CaseRunner {
 public:
  using Outcomes = std::map<std::string, Outcome>;

  CaseRunner(const EngineTests& tests, const std::filesystem::path& home, bool risky, Progress& progress)
      : tests_(tests), losses_(home), risky_(risky), progress_(progress) {}

  // One process. Takes the cases that it settled out of `pending`.
  std::vector<Result> run_some(std::vector<std::string>& pending, const Assignments& switches);

  // As many processes as it takes. It stops short rather than reset the GPU again and again.
  Outcomes run_all(std::vector<std::string> names, const Assignments& switches);

  // False once the GPU was reset too often.
  bool may_go_on() const;

  bool may_repeat(const Result& result) const { return risky_ || !resets_gpu(result.outcome); }

 private:
  const EngineTests& tests_;
  LossLimit losses_;
  bool risky_;
  Progress& progress_;
  std::size_t resets_ = 0;
};

}  // namespace vkvet
