#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/probing.hpp"
#include "cli/stored_runs.hpp"
#include "db/runs/runs.hpp"
#include "probe/gate/reports.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/sharing/outbox.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostBaselineRuns = 20;
// What `git bisect run` takes for "cannot test this commit", and for "stop".
constexpr auto kBisectSkip = static_cast<Exit>(125);
constexpr auto kBisectAbort = static_cast<Exit>(128);

struct Options {
  ProbeOptions probe;
  std::string baseline;
  ListFiles lists;
  std::string write_lists;
  std::string expect_driver;
  std::string junit;
  std::string markdown;
  std::string html;
  std::string server;
  bool gate_timing = false;
  bool bisect = false;

  // "previous" would move with every step of a bisection, and would excuse what the lists do not.
  std::string baseline_kind() const {
    const bool stands_alone = bisect || !lists.fails.empty();
    return baseline.empty() ? std::string(stands_alone ? "none" : "previous") : baseline;
  }
};

// A software device is gated only on request: it is what a broken GPU driver leaves behind.
void keep_gated_devices(Machine& machine, const Options& options) {
  const DeviceChoice& choice = options.probe.choice;
  const bool asked_for = !choice.drivers.empty() || !choice.device.empty() || manifests_from_environment();
  std::vector<std::string> found;
  found.reserve(machine.devices.size());
  for (const LocalDevice& local : machine.devices) {
    found.push_back(printable(describe(local.device)));
  }
  std::erase_if(machine.devices, [&](const LocalDevice& local) {
    return options.expect_driver.empty() ? local.is_software() && !asked_for
                                         : driver_name(local.device) != options.expect_driver;
  });
  if (machine.devices.empty() && options.expect_driver.empty()) {
    throw std::runtime_error(
        formatted("there is no GPU, only {}. To gate that, name its --expect-driver", join(found)));
  }
  if (machine.devices.empty()) {
    throw std::runtime_error(formatted("expected the driver {}, but found {}", options.expect_driver, join(found)));
  }
  if (machine.devices.size() > 1 && !options.write_lists.empty()) {
    throw InputError("--write-lists needs one device: choose with --device from " + join(found));
  }
}

// Newest first.
std::vector<Run> earlier_runs(Connection& db, const LocalDevice& local) {
  std::vector<RunSummary> summaries = list_runs(db, {.model = model_key(local.device), .limit = 1000});
  // Several may have started within a second.
  std::ranges::sort(summaries, std::greater(), [](const RunSummary& run) { return std::tie(run.started, run.row); });
  std::vector<Run> runs;
  for (const RunSummary& summary : summaries) {
    if (runs.size() < kMostBaselineRuns && summary.device.setup == current_setup(local.device) &&
        summary.device.device.os == local.device.os) {
      runs.push_back(load_run_row(db, summary.row));
    }
  }
  return runs;
}

// The user's own choice of baseline may be of another set-up, unless it offers this one.
std::vector<Run> named_runs(const std::string& name, const LocalDevice& local) {
  std::vector<Run> runs = runs_named(name);
  std::erase_if(
      runs, [&](const Run& run) { return model_key(run.device) != model_key(local.device) || run.results.empty(); });
  const auto has_our_setup = [&](const Run& run) { return run.setup == current_setup(local.device); };
  if (std::ranges::any_of(runs, has_our_setup)) {
    std::erase_if(runs, std::not_fn(has_our_setup));
  }
  if (runs.empty()) {
    throw InputError(formatted("the baseline {} has no run on {}", printable(name), printable(local.device.name)));
  }
  std::ranges::stable_sort(runs, std::greater(), &Run::started);
  return runs;
}

Baseline baseline_for(const LocalDevice& local, History& history, std::optional<Client>& client,
                      const Options& options) {
  const ProbeRequest& request = options.probe.request;
  const std::string kind = options.baseline_kind();
  if (kind == "none") {
    return {};
  }
  if (kind != "previous" && kind != "server") {
    return baseline_from(named_runs(kind, local), request.beyond_limits);
  }
  std::string whence;
  try {
    if (kind == "server") {
      Baseline baseline = baseline_from(
          fetch_newest_runs(*client, request.suite, local.device, current_setup(local.device), kMostBaselineRuns),
          request.beyond_limits);
      baseline.source += ", from the server";
      return baseline;
    }
  } catch (const ServerAway& away) {
    whence = formatted(", from this runner since the server is away ({})", away.what());
  }
  Baseline baseline = baseline_from(earlier_runs(history.read(), local), request.beyond_limits);
  baseline.source += whence;
  return baseline;
}

void check_options(const Options& options) {
  if (options.baseline == "server" && options.server.empty()) {
    throw InputError("--baseline server needs --to URL");
  }
  if (options.bisect && options.baseline == "previous") {
    throw InputError("--bisect needs a baseline that stays put: name a run, a driver version or a file");
  }
  check_writable(options.write_lists.empty() ? "" : options.write_lists + "-fails.txt");
}

// Fills `report` as it goes, so that there is something to show whatever is thrown.
void probe_and_judge(const Options& options, GateReport& report, Json& document) {
  check_options(options);
  const Lists lists(options.lists);
  std::optional<Client> client;
  if (!options.server.empty()) {
    client.emplace(options.server);
  }
  ProbeOptions probe = options.probe;
  probe.settings.excluded = [&](const Result& planned) {
    return lists.is_skip(planned.id()) ? std::optional("listed in " + options.lists.skips.filename().string())
                                       : std::nullopt;
  };
  Machine machine = find_devices_to_probe(probe);
  keep_gated_devices(machine, options);
  History history(data_folder());
  std::map<std::string, Baseline> baselines;
  for (const LocalDevice& local : machine.devices) {
    baselines[build_key(local.device, {})] = baseline_for(local, history, client, options);
  }

  const Probed probed = probe_machine(history, machine, probe);
  document = runs_document(probed.runs);
  for (const Run& run : probed.runs) {
    report.gates.push_back(judge_run(run, baselines.at(build_key(run.device, {})), lists,
                                     {.timing = options.gate_timing, .only_worse = options.bisect}));
  }
  throw_if_interrupted();
  if (!options.write_lists.empty() && !probed.runs.empty()) {
    for (const auto& [kind, text] : lists.updated_for(probed.runs.front())) {
      write_file(formatted("{}-{}.txt", options.write_lists, kind), text);
    }
  }
  if (client && !options.bisect) {
    const Delivery delivery = deliver(*client, history.folder(), probed.runs);
    std::cerr << describe(delivery);
    document["upload"] = delivery;
    if (!delivery.refused.empty() || (!delivery.kept.empty() && !delivery.server_away)) {
      throw std::runtime_error("the server did not take every run");
    }
  }
  // With --expect-driver, another driver's trouble is not this job's.
  if (!probed.complete || (!machine.problems.empty() && options.expect_driver.empty())) {
    throw std::runtime_error("a driver or a device could not be used");
  }
}

void publish(const Options& options, const GateReport& report, Json document) {
  for (const auto& [file, render] :
       {std::pair{options.junit, &junit_report}, {options.markdown, &markdown_report}, {options.html, &html_report}}) {
    if (!file.empty()) {
      write_file(file, render(report));
    }
  }
  document["verdict"] = report.verdict();
  document["problem"] = report.problem.empty() ? Json() : Json(report.problem);
  document["gates"] = report.gates;
  std::cout << (options.probe.json ? dump_json(document, 1) + '\n' : terminal_report(report));
}

Exit gate(const Options& options) {
  try {
    std::ranges::for_each(std::array{options.junit, options.markdown, options.html}, check_writable);
  } catch (const InputError& error) {
    std::cerr << "vkvet: " << error.what() << '\n';
    return options.bisect ? kBisectAbort : Exit::kBadInput;
  }
  GateReport report;
  Json document = runs_document({});
  bool bad_input = false;
  try {
    probe_and_judge(options, report, document);
  } catch (const std::exception& error) {
    std::cerr << "vkvet: " << error.what() << '\n';
    report.problem = error.what();
    bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
  }
  publish(options, report, std::move(document));
  exit_if_interrupted();
  if (bad_input) {
    return options.bisect ? kBisectAbort : Exit::kBadInput;
  }
  if (report.verdict() == "incomplete") {
    return options.bisect ? kBisectSkip : Exit::kCannotRun;
  }
  return report.verdict() == "passed" ? Exit::kDone : Exit::kGateFailed;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    command.add_option(name, value, help)->type_name(type)->group("Gate");
  };
  add_probe_options(command, options->probe);
  add("--baseline", options->baseline, "X", "previous (the default), server, none, or a run, driver version or file");
  add("--fails", options->lists.fails, "FILE",
      "Expected failures, as deqp-runner lists them; the baseline is then none");
  add("--flakes", options->lists.flakes, "FILE", "Patterns of results that may pass or fail");
  add("--skips", options->lists.skips, "FILE", "Patterns of results not to run");
  add("--write-lists", options->write_lists, "PREFIX",
      "Write PREFIX-fails.txt, -flakes.txt and -skips.txt for this run");
  add("--expect-driver", options->expect_driver, "NAME", "Gate this driver (radv, anv, nvidia...); exit 3 without it");
  add("--junit", options->junit, "FILE", "Write JUnit XML");
  add("--markdown", options->markdown, "FILE", "Write a Markdown summary");
  add("--html", options->html, "FILE", "Write a self-contained page");
  add("--to", options->server, "URL", "Upload to this server, with $VKVET_TOKEN");
  command.add_flag("--gate-timing", options->gate_timing, "Also fail on a proven slowdown")->group("Gate");
  command.add_flag("--bisect", options->bisect, "For `git bisect run`: exit 125 if it cannot test, and upload nothing")
      ->group("Gate");
  return [options] { return gate(*options); };
}

const Verb kVerb("ci", "Probe, and fail on what is new since a baseline",
                 "vkvet ci --expect-driver radv --risky --junit junit.xml --html report.html\n"
                 "vkvet ci --expect-driver anv --baseline server --to https://vkvet.example.org\n"
                 "vkvet ci --fails radv-fails.txt --flakes radv-flakes.txt --write-lists radv\n"
                 "git bisect run vkvet ci --bisect --driver build/icd.json --case 'matmul/*'",
                 declare);

}  // namespace
}  // namespace vkvet
