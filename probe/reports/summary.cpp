#include "probe/reports/summary.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/layer/restrictions.hpp"
#include "quirks/model/setup.hpp"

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

// Words after a label, in lines that fit a terminal.
std::string wrapped(std::string_view label, const std::vector<std::string>& words) {
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::string line = formatted("  {:8}", label);
  for (const std::string& word : words) {
    if (line.size() + word.size() >= kWidth) {
      text += line + '\n';
      line = formatted("  {:8}", "");
    }
    line += concat(" ", printable(word), &word == &words.back() ? "" : ",");
  }
  return words.empty() ? "" : text + line + '\n';
}

std::string by_kernel(const Run& run) {
  struct Counts {
    int successes = 0;
    int failures = 0;
  };
  std::map<std::string_view, Counts> kernels;
  for (const Result& result : run.results) {
    Counts& counts = kernels[text_before(result.case_id, '/')];
    counts.successes += result.outcome == Outcome::kPass || result.outcome == Outcome::kCompiled ? 1 : 0;
    counts.failures += is_failure(result.outcome) ? 1 : 0;
  }
  std::vector<std::string> succeeded;
  std::vector<std::string> failed;
  std::vector<std::string> not_run;
  for (const auto& [kernel, counts] : kernels) {
    if (counts.failures > 0) {
      failed.push_back(formatted("{} ({} of {})", kernel, counts.failures, counts.successes + counts.failures));
    } else if (counts.successes > 0) {
      succeeded.emplace_back(kernel);
    } else {
      not_run.emplace_back(kernel);
    }
  }
  return concat("Kernels\n", wrapped("failed", failed),
                wrapped(run.is_compile_only() ? "compiled" : "passed", succeeded), wrapped("not run", not_run));
}

// Empty unless it took long.
std::string describe_slowest_compile(std::span<const Result> results) {
  constexpr double kLongMs = 5000;
  ShaderStatistics slowest;
  for (const Result& result : results) {
    for (const ShaderStatistics& shader : result.statistics) {
      slowest = shader.compile_ms > slowest.compile_ms ? shader : slowest;
    }
  }
  return slowest.compile_ms < kLongMs
             ? ""
             : formatted("{} took {} to compile", slowest.shader, format_microseconds(slowest.compile_ms * 1e3));
}

std::string compiler(const Run& run) {
  std::string text;
  for (const std::string& line : {describe_spills(run.results), describe_slowest_compile(run.results)}) {
    text += line.empty() ? "" : concat("  ", printable(line), "\n");
  }
  return text.empty() ? "" : "\nCompiler\n" + text;
}

// Failures that look alike, each group with its smallest case first.
std::vector<std::vector<const Result*>> failure_groups(const Run& run) {
  std::map<std::string, std::vector<const Result*>> by_look;
  for (const Result& result : run.results) {
    // A wrong element's value differs from case to case, and so does whatever a dying driver says.
    const std::string_view look =
        text_before(result.mismatch ? result.case_id : result.detail, result.mismatch ? '/' : ':');
    if (is_failure(result.outcome)) {
      by_look[concat(to_string(result.outcome), look)].push_back(&result);
    }
  }
  std::vector<std::vector<const Result*>> groups;
  for (auto& [look, group] : by_look) {
    std::ranges::stable_sort(group, {}, &Result::size);
    groups.push_back(group);
  }
  return groups;
}

// Legal, but a NaN out of a number is what ruins a model's output.
std::string traits(const Run& run, bool all) {
  std::set<std::string> shown;
  for (const Result& result : run.results) {
    for (const auto& [name, value] : result.traits) {
      if (all || (value == "NaN" && !matches_glob("*NaN*", name) && !matches_glob("*inf*", name))) {
        shown.insert(concat(name, ": ", value));
      }
    }
  }
  return shown.empty()
             ? ""
             : "\nLeft to the driver by the specification\n" + wrapped("traits", {shown.begin(), shown.end()});
}

std::string failures(const Run& run) {
  const auto groups = failure_groups(run);
  std::string text = groups.empty() ? "" : "\nFailures\n";
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostFailureRows))) {
    const Result& first = *group.front();
    text += formatted("  {}{}\n    {}: {}\n", first.id(),
                      group.size() > 1 ? formatted(", and {} more like it", group.size() - 1) : "",
                      describe_outcome(first), printable(first.detail));
  }
  if (groups.size() > kMostFailureRows) {
    text += formatted("  and {} more kinds; --json lists all\n", groups.size() - kMostFailureRows);
  }
  return text;
}

std::string skips(const Run& run) {
  const auto is_risky = [](const Result& result) { return result.skip == SkipReason::kResetRisk; };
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
  std::string text;
  for (const Verdict verdict : {Verdict::kDeny, Verdict::kSlow, Verdict::kAllow, Verdict::kUnknown}) {
    const bool needs_reason = verdict == Verdict::kDeny || verdict == Verdict::kSlow;
    std::vector<std::string> names;
    for (const auto& [name, decision] : policy.features) {
      if (decision.verdict == verdict && needs_reason) {
        text += formatted("  {:8} {}: {}\n", to_string(verdict), name, printable(decision.reason));
      } else if (decision.verdict == verdict) {
        names.push_back(name);
      }
    }
    text += wrapped(to_string(verdict), names);
  }
  return text.empty() ? "" : "\nFeatures\n" + text;
}

std::string warnings(const Run& run) {
  std::string text;
  for (const char* name : kWarningNotes) {
    if (const auto note = run.notes.find(name); note != run.notes.end()) {
      text += formatted("\nNote ({}): {}\n", name, printable(note->second));
    }
  }
  return text;
}

std::string next_steps(const Run& run, const Policy& policy) {
  Table steps{{"vkvet policy", "every verdict and kernel choice, with its reason"}};
  if (const auto hidden = layer::restrictions_for(policy).hidden; !hidden.empty() && !policy.health.is_broken()) {
    steps.push_back({"vkvet exec -- PROGRAM", "run any Vulkan program without " + join(std::views::keys(hidden))});
  }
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

std::string describe_spills(std::span<const Result> results) {
  const auto spills_of = [](const Result& result) { return total_of(result.statistics).spills.value_or(0); };
  const auto count = std::ranges::count_if(results, spills_of);
  if (count == 0) {
    return "";
  }
  const Result& worst = *std::ranges::max_element(results, {}, spills_of);
  return formatted("Spills in {}, most in {}: {}", count_of(count, "result"), worst.id(), spills_of(worst));
}

std::string broken_device_warning(const Health& health) { return "This device is broken: " + health.reason; }

std::string first_answers(const Policy& policy) {
  std::string text = "The quick cases are done, and the policy can be used.\n";
  if (policy.health.is_broken()) {
    text = printable(broken_device_warning(policy.health)) + '\n';
  }
  return text + verdicts(policy) + "\nThe larger cases follow, and may yet deny a feature.";
}

std::string terminal_summary(const Run& run, const Policy& policy) {
  std::string text = printable(describe(run.device, run.setup)) + '\n';
  if (policy.health.is_broken()) {
    text += printable(broken_device_warning(policy.health)) + '\n';
  }
  text += formatted("Run {}: {}\n\n", run.id, count_outcomes(run.results));
  const bool is_short = run.results.size() <= kMostListed;
  text += is_short ? each_result(run) : by_kernel(run) + failures(run) + skips(run);
  text += compiler(run) + traits(run, is_short) + warnings(run);
  if (run.is_compile_only()) {
    return text + formatted("\nCompile only: {}. This run allows no feature.\n", run.notes.at(kCompileOnlyNote));
  }
  return text + verdicts(policy) + next_steps(run, policy);
}

}  // namespace vkvet
