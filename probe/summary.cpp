#include "probe/summary.hpp"

#include <algorithm>

#include "probe/text_before.hpp"
#include "quirks/comparison.hpp"
#include "quirks/setup.hpp"
#include "quirks/table.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostListed = 24;
constexpr std::size_t kMostFailureRows = 8;

std::string each_result(const Run& run) {
  Table table{{"RESULT", "OUTCOME", "TIME", ""}};
  for (const Result& result : run.results) {
    const auto time = result.median_us();
    table.push_back({result.id(), describe_outcome(result), time ? format_microseconds(*time) : "-", result.detail});
  }
  return terminal_table(table, "  ");
}

std::string by_kernel(const Run& run) {
  std::map<std::string_view, std::vector<Result>> kernels;
  for (const Result& result : run.results) {
    kernels[text_before(result.case_id, '/')].push_back(result);
  }
  Table table;
  for (const auto& [kernel, results] : kernels) {
    table.push_back({std::string(kernel), count_outcomes(results)});
  }
  return terminal_table(table, "  ");
}

// The smallest failure of each kernel's variant stands for the others.
std::vector<std::vector<const Result*>> failure_groups(const Run& run) {
  std::map<std::string, std::vector<const Result*>> by_variant;
  for (const Result& result : run.results) {
    if (is_failure(result.outcome)) {
      by_variant[concat(text_before(result.case_id, '/'), "@", result.variant)].push_back(&result);
    }
  }
  std::vector<std::vector<const Result*>> groups;
  for (auto& [name, group] : by_variant) {
    std::ranges::stable_sort(group, {}, &Result::size);
    groups.push_back(group);
  }
  return groups;
}

std::string failures(const Run& run) {
  const auto groups = failure_groups(run);
  std::string text = groups.empty() ? "" : "\nFailures\n";
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostFailureRows))) {
    const Result& first = *group.front();
    text += formatted("  {}{}\n    {}: {}\n", first.id(),
                      group.size() > 1 ? formatted(", and {} more of this variant", group.size() - 1) : "",
                      describe_outcome(first), printable(first.detail));
  }
  if (groups.size() > kMostFailureRows) {
    text += formatted("  and {} more variants; --json lists all\n", groups.size() - kMostFailureRows);
  }
  return text;
}

std::string skips(const Run& run) {
  const auto is_risky = [](const Result& result) { return result.detail.find("--risky") != std::string::npos; };
  std::string text;
  for (const bool risky : {true, false}) {
    const auto picked = [&](const Result& result) {
      return result.outcome == Outcome::kSkipped && is_risky(result) == risky;
    };
    if (const auto first = std::ranges::find_if(run.results, picked); first != run.results.end()) {
      text += formatted("  {} {}, such as {}\n    {}\n", std::ranges::count_if(run.results, picked),
                        risky ? "that may reset the GPU" : "not measured", first->id(), printable(first->detail));
    }
  }
  return text.empty() ? "" : "\nSkipped\n" + text;
}

std::string verdicts(const Policy& policy) {
  Table table;
  for (const Verdict verdict : {Verdict::kDeny, Verdict::kSlow, Verdict::kAllow, Verdict::kUnknown}) {
    const bool needs_reason = verdict == Verdict::kDeny || verdict == Verdict::kSlow;
    std::vector<std::string> names;
    for (const auto& [name, decision] : policy.features) {
      if (decision.verdict == verdict && needs_reason) {
        table.push_back({std::string(to_string(verdict)), name + ": " + decision.reason});
      } else if (decision.verdict == verdict) {
        names.push_back(name);
      }
    }
    if (!names.empty()) {
      table.push_back({std::string(to_string(verdict)), join(names)});
    }
  }
  return table.empty() ? "" : "\nFeatures\n" + terminal_table(table, "  ");
}

std::string warnings(const Run& run) {
  std::string text;
  for (const char* name : {"resumed", "teardown", "incomplete"}) {
    if (const auto note = run.notes.find(name); note != run.notes.end()) {
      text += formatted("\nNote ({}): {}\n", name, printable(note->second));
    }
  }
  return text;
}

std::string next_steps(const Run& run) {
  Table steps{{"vkvet policy", "every verdict and kernel choice, with its reason"}};
  if (const auto groups = failure_groups(run); !groups.empty()) {
    steps.push_back({"vkvet repro " + groups.front().front()->id(), "a folder to attach to a driver bug"});
  }
  return "\nNext\n" + terminal_table(steps, "  ");
}

}  // namespace

std::string count_outcomes(std::span<const Result> results) {
  std::map<Outcome, std::size_t> counts;
  for (const Result& result : results) {
    ++counts[result.outcome];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [outcome, count] : counts) {
    parts.push_back(formatted("{} {}", count, to_string(outcome)));
  }
  return join(parts);
}

std::string terminal_summary(const Run& run, const Policy& policy) {
  std::string text = printable(describe(run.device, run.setup));
  text += formatted("\nRun {}: {}\n\n", run.id, count_outcomes(run.results));
  text += run.results.size() <= kMostListed ? each_result(run) : by_kernel(run) + failures(run) + skips(run);
  return text + warnings(run) + verdicts(policy) + next_steps(run);
}

}  // namespace vkvet
