#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "probe/discovery/machine.hpp"
#include "quirks/compare/comparison.hpp"
#include "quirks/compare/failure_groups.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/policy/policy.hpp"
#include "workflows/stored/named_runs.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostRows = 20;
constexpr std::size_t kMostInconclusiveRows = 5;
constexpr double kNoisy = 1.5;

struct Options {
  std::string before;
  std::string after;
  std::string device;
  bool all = false;
  bool json = false;
};

std::string title_of(const Run& run) { return printable(describe(run.device, run.setup)); }

std::string heading_of(std::string_view side, const Run& run) {
  const Health health = own_health(summarize(run));
  const std::string warning = health.is_broken() ? formatted("   It is broken: {}\n", printable(health.reason)) : "";
  return formatted("{}  {}\n{}", side, title_of(run), warning);
}

// The one pair that the two words mean.
std::pair<Run, Run> choose_pair(const Options& options) {
  std::array sides{runs_named(options.before), runs_named(options.after)};
  std::string candidates;
  for (std::vector<Run>& side : sides) {
    for (const Run& run : side) {
      candidates += formatted("\n  {}  {}", build_key(run.device, run.setup), title_of(run));
    }
    std::erase_if(side,
                  [&](const Run& run) { return !options.device.empty() && !is_chosen(run.device, options.device); });
  }
  const bool is_plain = sides[0].size() == 1 && sides[1].size() == 1;
  std::vector<std::pair<const Run*, const Run*>> pairs;
  for (const Run& before : sides[0]) {
    for (const Run& after : sides[1]) {
      // Any two devices' capabilities can be compared, but only one model's results.
      const bool same_model = model_key(before.device) == model_key(after.device);
      if (is_plain ? same_model || before.results.empty() || after.results.empty()
                   : same_model && before.setup == after.setup) {
        pairs.emplace_back(&before, &after);
      }
    }
  }
  if (pairs.size() != 1) {
    throw InputError((pairs.empty() ? "the two sides have no device in common:"
                                    : "several pairs fit; choose with --device, or name two of these builds:") +
                     candidates);
  }
  return {*pairs.front().first, *pairs.front().second};
}

// By the newer side's own results, and the rules.
std::vector<FailureGroup> causes_of_broken(const Comparison& comparison, const Run& after) {
  if (comparison.broken.empty()) {
    return {};
  }
  std::set<std::string_view> subjects;
  for (const Change& change : comparison.broken) {
    subjects.insert(change.subject);
  }
  std::vector<const Result*> broken;
  for (const Result& result : after.results) {
    if (subjects.contains(subject_of(result))) {
      broken.push_back(&result);
    }
  }
  const Subject subject{after.device, after.setup, after.capabilities};
  return FailureCauses(derive_policy(subject, load_rules(data_folder()), summarize(after))).group(broken);
}

std::string as_text(const Comparison& comparison, std::span<const FailureGroup> causes, bool all) {
  std::string text;
  for (const ChangeList& list : kChangeLists) {
    const std::vector<Change>& changes = comparison.*list.changes;
    if (list.changes == &Comparison::broken && !changes.empty() && !all) {
      const std::string_view hint = causes.size() < changes.size() ? " (--all lists them all)" : "";
      text += formatted("\n{}: {}{}\n{}", list.title, changes.size(), hint, failure_groups_text(causes));
      continue;
    }
    const std::size_t most_minor = list.changes == &Comparison::inconclusive ? kMostInconclusiveRows : 0;
    const bool is_minor = list.changes == &Comparison::inconclusive || list.changes == &Comparison::not_compared;
    const std::size_t most = is_minor ? most_minor : kMostRows;
    Table table;
    for (const Change& change : std::span(changes).first(all ? changes.size() : std::min(changes.size(), most))) {
      table.push_back({change.subject, change.before, "->", change.after, change.detail});
    }
    if (!changes.empty()) {
      text += formatted("\n{}: {}{}\n{}", list.title, changes.size(),
                        table.size() < changes.size() ? " (--all lists them all)" : "", terminal_table(table, "  "));
    }
  }
  return text;
}

Exit diff(const Options& options) {
  const auto [before, after] = choose_pair(options);
  const Comparison comparison = compare_runs(before, after);
  const std::vector<FailureGroup> causes = causes_of_broken(comparison, after);
  const bool has_results = !before.results.empty() && !after.results.empty();
  if (options.json) {
    Json document = comparison;
    document["causes"] = causes;
    for (const auto& [key, run] : {std::pair{"before", &before}, {"after", &after}}) {
      const Health health = own_health(summarize(*run));
      document[key] = {{"device", run->device}, {"setup", run->setup}, {"health", to_string(health.state)}};
    }
    std::cout << dump_json(document, 2) << '\n';
  } else {
    std::cout << heading_of("A", before) << heading_of("B", after) << as_text(comparison, causes, options.all);
    std::cout << (has_results
                      ? formatted("\nUnchanged: {}\n", comparison.same)
                      : formatted("\nCapabilities alone were compared: {} differ\n", comparison.capabilities.size()));
  }
  const double noise = std::max(timing_noise(before.results), timing_noise(after.results));
  if (noise > kNoisy && !comparison.inconclusive.empty()) {
    std::cerr << formatted(
        "Rounds of one result lay up to {:.1f}x apart, so no smaller change counts. Was the machine busy?\n", noise);
  }
  const std::size_t compared = comparison.same + comparison.fixed.size() + comparison.faster.size() +
                               comparison.inconclusive.size() + comparison.outcomes.size() + comparison.traits.size() +
                               comparison.spills.size() + comparison.statistics.size();
  if (comparison.has_regression()) {
    return Exit::kGateFailed;
  }
  if (has_results && compared == 0) {
    throw std::runtime_error("no result was measured on both sides with the same shader");
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  command.add_option("A", options->before, "A run's id, a driver version, a build's key, or a file")->required();
  command.add_option("B", options->after, "The same, for the newer side")->required();
  command.add_option("--device", options->device, "Part of a name, a driver, or VENDOR:DEVICE")->type_name("X");
  command.add_flag("--all", options->all, "List every change, also the inconclusive and what was not compared");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return diff(*options); };
}

const Verb kVerb("diff", "Show what broke, was fixed or changed speed between two runs or driver versions",
                 "vkvet diff 25.0.5 25.1.9\n"
                 "vkvet diff 3f2a91 c07be4 --all\n"
                 "vkvet diff old-runs.json new-runs.json\n"
                 "vkvet diff old-vulkaninfo.json new-vulkaninfo.json",
                 declare);

}  // namespace
}  // namespace vkvet
