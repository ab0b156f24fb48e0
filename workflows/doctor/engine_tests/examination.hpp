#pragma once

// What an engine's own tests showed on one device, and how that is stored as a run.

#include <span>

#include "engines/engine_tests.hpp"
#include "quirks/compare/failure_groups.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// Why a failure has no cure.
enum class NoCure { kNotReached, kMayReset, kOthersFoundNothing, kFlaky, kNoSwitchHelps };

std::string_view describe(NoCure reason);

struct ExaminedCase {
  Result result;
  Assignments cure;
  std::optional<NoCure> no_cure;
  std::optional<Outcome> with_all_cures;  // Only if it fails with all the examination's cures on.

  bool is_cured() const { return is_failure(result.outcome) && !cure.empty(); }
  bool needs_cure() const { return is_failure(result.outcome) && cure.empty(); }
};

// How the operations that had a cure did with all the cures on.
struct Recheck {
  std::set<std::string> operations;
  std::size_t cases = 0;
  std::size_t passed = 0;

  // "17 of 17 cases of MUL_MAT pass".
  std::string describe() const;
};

struct Examination {
  Run header;  // The run without its results and notes. Its suite is the engine's name.
  std::vector<ExaminedCase> cases;
  std::map<std::string, std::size_t> engine_cases;  // How many the engine has of each operation.
  std::optional<Recheck> recheck;
  FailureCauses causes;

  // Null if it has no such case.
  ExaminedCase* find(std::string_view name);
  Assignments all_cures() const;
  bool has_verdict() const;
};

Run to_run(const Examination& examination);

// What the last verdict on a case was, where that was a failure.
struct EarlierFailure {
  std::string operation;
  Outcome outcome = Outcome::kWrong;
  Assignments cure;
};
using EarlierFailures = std::map<std::string, EarlierFailure, std::less<>>;

// From the stored examinations of one engine on one driver build, which come newest first.
EarlierFailures earlier_failures(std::span<const Run> runs);

}  // namespace vkvet
