#include "probe/reports/summary.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text/shell.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/compare/failure_groups.hpp"
#include "quirks/layer/restrictions.hpp"
#include "quirks/model/feature.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/model/shader_cases.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostListed = 24;

std::string each_result(const Run& run) {
  Table table{{"RESULT", "OUTCOME", "TIME", ""}};
  for (const Result& result : run.results) {
    const auto time = result.median_us();
    table.push_back({result.id(), describe_outcome(result), time ? format_microseconds(*time) : "-", result.detail});
  }
  return terminal_table(table, "  ");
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
    counts.failures += fails(result) ? 1 : 0;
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
  return concat("Kernels\n", labelled_list("failed", failed),
                labelled_list(run.is_compile_only() ? "compiled" : "passed", succeeded),
                labelled_list("not run", not_run));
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
             : "\nLeft to the driver by the specification\n" + labelled_list("traits", {shown.begin(), shown.end()});
}

std::string failures(std::span<const FailureGroup> groups) {
  return groups.empty() ? "" : "\nFailures\n" + failure_groups_text(groups);
}

std::string skips(const Run& run) {
  const auto is_risky = [](const Result& result) { return result.skip == SkipReason::kResetRisk; };
  std::string text;
  for (const bool risky : {true, false}) {
    const auto picked = [&](const Result& result) {
      return result.outcome == Outcome::kSkipped && !fails(result) && is_risky(result) == risky;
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
    const std::vector<std::string> names = features_with(policy, verdict);
    if (verdict == Verdict::kAllow || verdict == Verdict::kUnknown) {
      text += labelled_list(to_string(verdict), names);
      continue;
    }
    for (const std::string& name : names) {
      text += formatted("  {:8} {}: {}\n", to_string(verdict), name, printable(decide_feature(policy, name).reason));
    }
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

std::string next_steps(std::span<const FailureGroup> groups, const Policy& policy) {
  std::vector<SuggestedCommand> steps{{"vkvet policy", "see every verdict and kernel choice, with its reason"}};
  if (const auto hidden = layer::restrictions_for(policy).hidden; !hidden.empty() && !policy.health.is_broken()) {
    steps.push_back({"vkvet exec -- PROGRAM", "run any Vulkan program without " + join(std::views::keys(hidden))});
  }
  const auto is_drivers = [](const FailureGroup& group) { return is_failure(group.example.outcome); };
  if (const auto group = std::ranges::find_if(groups, is_drivers); group != groups.end()) {
    steps.push_back({"vkvet repro " + shell_quoted(group->example.id()), "write a folder to attach to a driver bug"});
  }
  return "\n" + next_steps_text(steps);
}

}  // namespace

std::string next_steps_text(std::span<const SuggestedCommand> steps) {
  constexpr std::size_t kCommandWidth = 26;
  std::string text = "Next\n";
  for (const auto& [command, purpose] : steps) {
    // A long command has a line to itself.
    const bool is_long = command.size() >= kCommandWidth;
    text += is_long ? concat("  ", printable(command), "\n") : "";
    text += formatted("  {:{}} {}\n", is_long ? "" : printable(command), kCommandWidth, printable(purpose));
  }
  return text;
}

std::string labelled_list(std::string_view label, const std::vector<std::string>& words) {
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

std::vector<std::string> features_with(const Policy& policy, Verdict verdict) {
  std::vector<std::string> names;
  for (const auto& [name, decision] : policy.features) {
    const std::optional<FeaturePart> part = parse_feature_part(name);
    const bool adds_nothing =
        part && (verdict == Verdict::kAllow || decide_feature(policy, part->wider().name).verdict == verdict);
    if (decision.verdict == verdict && !adds_nothing) {
      names.push_back(name);
    }
  }
  return names;
}

std::string count_outcomes(std::span<const Result> results) {
  std::map<std::pair<Outcome, std::string_view>, std::size_t> counts;
  for (const Result& result : results) {
    ++counts[{result.outcome, outcome_name(result)}];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [outcome, count] : counts) {
    parts.push_back(formatted("{} {}", count, outcome.second));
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
  const std::vector<FailureGroup> groups = FailureCauses(policy).group(run.results);
  text += is_short ? each_result(run) + failures(groups) : by_kernel(run) + failures(groups) + skips(run);
  text += compiler(run) + traits(run, is_short) + warnings(run);
  if (run.is_compile_only()) {
    return text + formatted("\nCompile only: {}. This run allows no feature.\n", run.notes.at(kCompileOnlyNote));
  }
  return text + verdicts(policy) + next_steps(groups, policy);
}

}  // namespace vkvet
