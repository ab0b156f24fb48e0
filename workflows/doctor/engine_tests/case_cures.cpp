#include "workflows/doctor/engine_tests/case_cures.hpp"

#include <algorithm>

#include "quirks/model/feature.hpp"
#include "workflows/doctor/cure_search.hpp"

namespace vkvet {
namespace {

// Searches that find no cure.
constexpr std::size_t kMostVainSearchesOfOperation = 2;
constexpr std::size_t kMostVainSearches = 6;

struct TooManyResets : std::exception {};

std::size_t count_passes(const CaseRunner::Outcomes& outcomes) {
  return static_cast<std::size_t>(
      std::ranges::count_if(outcomes, [](const auto& entry) { return entry.second == Outcome::kPass; }));
}

// The switches that can cure anything on this device, as NAME=VALUE.
std::vector<std::string> candidates_among(std::span<const Switch> switches, const Capabilities& capabilities) {
  std::vector<std::string> candidates;
  for (const Switch& each : switches) {
    const bool has_effect =
        each.feature.empty() || is_advertised(*find_feature(each.feature), capabilities).value_or(true);
    if (each.may_cure() && has_effect) {
      candidates.push_back(each.assignment());
    }
  }
  return candidates;
}

class CureFinder {
 public:
  CureFinder(Examination& examination, std::span<const Switch> switches, CaseRunner& runner)
      : examination_(examination),
        candidates_(candidates_among(switches, examination.header.capabilities)),
        runner_(runner) {}

  void diagnose(ExaminedCase& failure) {
    failure.no_cure = NoCure::kNotReached;
    if (!runner_.may_repeat(failure.result) || !runner_.may_go_on()) {
      failure.no_cure = NoCure::kMayReset;
    } else if (vain_searches_.count(failure.result.family) >= kMostVainSearchesOfOperation ||
               vain_searches_.size() >= kMostVainSearches) {
      failure.no_cure = NoCure::kOthersFoundNothing;
    } else {
      try {
        search(failure);
      } catch (const TooManyResets&) {
        failure.no_cure = NoCure::kMayReset;
      }
    }
  }

  // A cure moves an operation to other shaders, which may break what passed or what another cure mended.
  void recheck_with_all_cures() {
    Recheck recheck;
    for (const ExaminedCase& examined : examination_.cases) {
      if (examined.is_cured()) {
        recheck.operations.insert(examined.result.family);
      }
    }
    const std::vector<std::string> names = names_of([&](const ExaminedCase& examined) {
      const Result& result = examined.result;
      return examined.is_cured() || (result.outcome == Outcome::kPass && recheck.operations.contains(result.family));
    });
    const CaseRunner::Outcomes outcomes = runner_.run_all(names, examination_.all_cures());
    for (const auto& [name, outcome] : outcomes) {
      if (is_failure(outcome)) {
        examination_.find(name)->with_all_cures = outcome;
      }
    }
    if (!outcomes.empty()) {
      recheck.cases = names.size();
      recheck.passed = count_passes(outcomes);
      examination_.recheck = std::move(recheck);
    }
  }

 private:
  std::vector<std::string> names_of(const std::function<bool(const ExaminedCase&)>& is_wanted) const {
    std::vector<std::string> names;
    for (const ExaminedCase& examined : examination_.cases) {
      if (is_wanted(examined)) {
        names.push_back(examined.result.case_id);
      }
    }
    return names;
  }

  Assignments switches_of(const Subset& subset) const {
    Assignments switches;
    for (const std::size_t index : subset) {
      switches.insert(candidates_[index]);
    }
    return switches;
  }

  // Runs the case alone, in a fresh process.
  TrialOutcome run_with(Result& failure, const Subset& subset) {
    if (!runner_.may_go_on()) {
      throw TooManyResets();
    }
    const Outcome outcome = runner_.run_all({failure.case_id}, switches_of(subset)).at(failure.case_id);
    if (subset.empty()) {
      ++failure.attempts;
      failure.failures += is_failure(outcome) ? 1 : 0;
      return is_failure(outcome) ? TrialOutcome::kFailsAsBefore : TrialOutcome::kPasses;
    }
    if (outcome == Outcome::kPass) {
      return TrialOutcome::kPasses;
    }
    return outcome == failure.outcome ? TrialOutcome::kFailsAsBefore : TrialOutcome::kFailsDifferently;
  }

  void search(ExaminedCase& failure) {
    CureSearch cure_search(candidates_.size(), [&](const Subset& subset) { return run_with(failure.result, subset); });
    const SearchEnd end = cure_search.search();
    if (end != SearchEnd::kCured) {
      failure.no_cure = end == SearchEnd::kNoCure ? NoCure::kNoSwitchHelps : NoCure::kFlaky;
      vain_searches_.insert(failure.result.family);
      return;
    }
    const Assignments cure = switches_of(*cure_search.passing());
    failure.cure = cure;
    try_on_other_failures(cure);
    replace_earlier_cures(cure);
  }

  void try_on_other_failures(const Assignments& cure) {
    const std::vector<std::string> names = names_of([&](const ExaminedCase& examined) {
      return examined.needs_cure() && runner_.may_repeat(examined.result) && examined.no_cure != NoCure::kFlaky;
    });
    for (const auto& [name, outcome] : runner_.run_all(names, cure)) {
      if (outcome == Outcome::kPass) {
        examination_.find(name)->cure = cure;
      }
    }
  }

  // Keeps the whole set small: an earlier cure goes if the new one does all that it did.
  void replace_earlier_cures(const Assignments& cure) {
    std::map<Assignments, std::vector<std::string>> cured_by;
    for (const ExaminedCase& examined : examination_.cases) {
      if (examined.is_cured() && examined.cure != cure && runner_.may_repeat(examined.result)) {
        cured_by[examined.cure].push_back(examined.result.case_id);
      }
    }
    for (const auto& [earlier, names] : cured_by) {
      if (count_passes(runner_.run_all(names, cure)) == names.size()) {
        for (const std::string& name : names) {
          examination_.find(name)->cure = cure;
        }
      }
    }
  }

  Examination& examination_;
  std::vector<std::string> candidates_;
  CaseRunner& runner_;
  std::multiset<std::string> vain_searches_;  // The operation of each.
};

}  // namespace

void cure_failures(Examination& examination, std::span<const Switch> switches, CaseRunner& runner) {
  CureFinder finder(examination, switches, runner);
  for (ExaminedCase& examined : examination.cases) {
    if (examined.needs_cure()) {
      finder.diagnose(examined);
    }
  }
  finder.recheck_with_all_cures();
}

}  // namespace vkvet
