#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "cli/probe_options.hpp"
#include "quirks/formats/run_json.hpp"
#include "workflows/gating/gating.hpp"
#include "workflows/stored/named_runs.hpp"

namespace vkvet {
namespace {

// What `git bisect run` takes for "cannot test this commit", and for "stop".
constexpr auto kBisectSkip = static_cast<Exit>(125);
constexpr auto kBisectAbort = static_cast<Exit>(128);

struct Options {
  ProbeOptions probe;
  GateTask gate;
  std::string baseline;
  std::string junit;
  std::string markdown;
  std::string html;
  bool bisect = false;
};

BaselineChoice baseline_choice(const Options& options) {
  using Kind = BaselineChoice::Kind;
  // "previous" would move with every step of a bisection, and would excuse what the lists do not.
  const bool stands_alone = options.bisect || !options.gate.lists.fails.empty();
  const std::map<std::string, Kind> kinds{{"", stands_alone ? Kind::kNone : Kind::kPrevious},
                                          {"none", Kind::kNone},
                                          {"previous", Kind::kPrevious},
                                          {"server", Kind::kServer}};
  BaselineChoice choice{.kind = Kind::kPinned, .name = options.baseline, .follows_history = !options.bisect};
  if (const auto known = kinds.find(options.baseline); known != kinds.end()) {
    choice.kind = known->second;
  } else {
    choice.pinned = runs_named(options.baseline);
  }
  return choice;
}

GateTask task_from(const Options& options) {
  GateTask task = options.gate;
  task.probe = options.probe.task;
  task.baseline = baseline_choice(options);
  task.rules.only_worse = options.bisect;
  task.uploads = !options.bisect;
  if (task.baseline.kind == BaselineChoice::Kind::kServer && task.server.empty()) {
    throw InputError("--baseline server needs --to URL");
  }
  if (options.bisect && task.baseline.kind == BaselineChoice::Kind::kPrevious) {
    throw InputError("--bisect needs a baseline that stays put: name a run, a driver version or a file");
  }
  if (task.rules.accept && !task.baseline.moves()) {
    throw InputError(
        "--accept moves the baseline `previous` or `server`. To change a list, use --write-lists; to change a pinned "
        "baseline, name another");
  }
  return task;
}

Json outcome_json(const GateOutcome& outcome) {
  const GateReport& report = outcome.report;
  std::vector<Run> runs;
  std::ranges::transform(report.gates, std::back_inserter(runs), &Gate::run);
  Json document = runs_document(runs);
  document["verdict"] = to_string(report.verdict());
  document["problem"] = report.problem.empty() ? Json() : Json(report.problem);
  document["gates"] = report.gates;
  if (outcome.upload) {
    document["upload"] = *outcome.upload;
  }
  return document;
}

void publish(const Options& options, const GateOutcome& outcome) {
  const auto write = [&](const std::string& file, std::string (*render)(const GateReport&)) {
    if (!file.empty()) {
      write_file(file, render(outcome.report));
    }
  };
  write(options.junit, junit_report);
  write(options.markdown, markdown_report);
  write(options.html, html_report);
  std::cout << (options.probe.json ? dump_json(outcome_json(outcome), 1) + '\n' : terminal_report(outcome.report));
}

Exit exit_code(GateVerdict verdict, bool bisect) {
  if (verdict == GateVerdict::kIncomplete) {
    return bisect ? kBisectSkip : Exit::kCannotRun;
  }
  return verdict == GateVerdict::kPassed ? Exit::kDone : Exit::kGateFailed;
}

Exit gate(const Options& options) {
  const Exit on_bad_input = options.bisect ? kBisectAbort : Exit::kBadInput;
  try {
    std::ranges::for_each(std::array{options.junit, options.markdown, options.html}, check_writable);
  } catch (const InputError& error) {
    std::cerr << "vkvet: " << error.what() << '\n';
    return on_bad_input;
  }
  GateOutcome outcome;
  bool bad_input = false;
  try {
    probe_and_judge(task_from(options), outcome);
  } catch (const std::exception& error) {
    std::cerr << "vkvet: " << error.what() << '\n';
    outcome.report.problem = error.what();
    bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
  }
  publish(options, outcome);
  exit_if_interrupted();
  return bad_input ? on_bad_input : exit_code(outcome.report.verdict(), options.bisect);
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  GateTask& task = options->gate;
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    command.add_option(name, value, help)->type_name(type)->group("Gate");
  };
  const auto add_flag = [&](const char* name, bool& value, const char* help) {
    command.add_flag(name, value, help)->group("Gate");
  };
  add_probe_options(command, options->probe);
  add("--baseline", options->baseline, "X", "previous (the default), server, none, or a run, driver version or file");
  add_flag("--accept", task.rules.accept, "Pass, and expect this run's failures and times from now on");
  add("--fails", task.lists.fails, "FILE", "Expected failures, as deqp-runner lists them; the baseline is then none");
  add("--flakes", task.lists.flakes, "FILE", "Patterns of results that may pass or fail");
  add("--skips", task.lists.skips, "FILE", "Patterns of results not to run");
  add("--write-lists", task.write_lists, "PREFIX", "Write PREFIX-fails.txt, -flakes.txt and -skips.txt for this run");
  add("--expect-driver", task.expect_driver, "NAME", "Gate this driver (radv, anv, nvidia...); exit 3 without it");
  add("--junit", options->junit, "FILE", "Write JUnit XML");
  add("--markdown", options->markdown, "FILE", "Write a Markdown summary");
  add("--html", options->html, "FILE", "Write a self-contained page");
  add("--to", task.server, "URL", "Upload to this server, with $VKVET_TOKEN");
  add_flag("--gate-timing", task.rules.timing, "Also fail on a proven slowdown");
  add_flag("--bisect", options->bisect, "For `git bisect run`: exit 125 if it cannot test, and upload nothing");
  return [options] { return gate(*options); };
}

const Verb kVerb("ci", "Probe, and fail on what is new since a baseline",
                 "vkvet ci --expect-driver radv --risky --junit junit.xml --html report.html\n"
                 "vkvet ci --expect-driver radv --risky --accept\n"
                 "vkvet ci --expect-driver anv --baseline server --to https://vkvet.example.org\n"
                 "vkvet ci --fails radv-fails.txt --flakes radv-flakes.txt --write-lists radv\n"
                 "git bisect run vkvet ci --bisect --driver build/icd.json --case 'matmul/*'",
                 declare);

}  // namespace
}  // namespace vkvet
