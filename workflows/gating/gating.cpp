#include "workflows/gating/gating.hpp"

#include <algorithm>
#include <iostream>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/shader_cases.hpp"
#include "workflows/probing/salvage.hpp"

namespace vkvet {
namespace {

// A software device is gated only on request: it is what a broken GPU driver leaves behind.
void keep_gated_devices(Machine& machine, const GateTask& task) {
  const DeviceChoice& choice = task.probe.choice;
  const bool asked_for = !choice.drivers.empty() || !choice.device.empty() || manifests_from_environment();
  std::vector<std::string> found;
  found.reserve(machine.devices.size());
  for (const LocalDevice& local : machine.devices) {
    found.push_back(printable(describe(local.device)));
  }
  std::erase_if(machine.devices, [&](const LocalDevice& local) {
    return task.expect_driver.empty() ? local.is_software() && !asked_for
                                      : driver_name(local.device) != task.expect_driver;
  });
  if (machine.devices.empty() && task.expect_driver.empty()) {
    throw std::runtime_error(
        formatted("there is no GPU, only {}. To gate that, name its --expect-driver", join(found)));
  }
  if (machine.devices.empty()) {
    throw std::runtime_error(formatted("expected the driver {}, but found {}", task.expect_driver, join(found)));
  }
  if (machine.devices.size() > 1 && !task.write_lists.empty()) {
    throw InputError("--write-lists needs one device: choose with --device from " + join(found));
  }
}

// What follows from the baseline's lost devices and hangs alone. The passes of their cases narrow the blame.
Policy policy_of_resets(const Baseline& baseline, const Device& device) {
  Run run{.id = "of the baseline", .device = device};
  std::set<std::string> failing;
  std::set<std::string> lost_cases;
  for (const Result& failed : baseline.unfixed) {
    failing.insert(failed.id());
    if (resets_gpu(outcome_on_device(failed))) {
      lost_cases.insert(failed.case_id);
      run.results.push_back(failed);
    }
  }
  std::ranges::copy_if(baseline.results, std::back_inserter(run.results), [&](const Result& other) {
    return other.outcome == Outcome::kPass && lost_cases.contains(other.case_id) && !failing.contains(other.id());
  });
  return derive_policy({device}, {}, summarize(run));
}

// A runner that takes its baseline from a server may have no history of its own to tell it what to retest, and what
// resets its GPU. One lucky try of a flake must not pass for its cure.
ProbeExtras extras_from(const Baseline& baseline, const Device& device, const GateTask& task) {
  ProbeExtras extras;
  if (task.baseline.kind == BaselineChoice::Kind::kServer) {
    extras.reset_risk = [policy = policy_of_resets(baseline, device)](const Result& planned) {
      return reset_risk(policy, planned);
    };
  }
  if (task.baseline.follows_history) {
    extras.notes[kBaselineRunsNote] = baseline_runs_note(baseline);
  }
  if (task.rules.accept) {
    extras.notes[kAcceptedNote] = "its failures and times are expected from now on";
  }
  for (const Result& failed : baseline.unfixed) {
    extras.retests.push_back({.case_id = failed.case_id,
                              .variant = failed.variant,
                              .tuning = failed.tuning,
                              .seed = failed.seed,
                              .clean_tries_wanted = is_flaky(failed) ? kCleanTriesToClear : 1});
  }
  return extras;
}

std::string next_step(const Gate& gate, const GateTask& task) {
  const bool has_news = std::ranges::any_of(gate.judgements, [](const Judgement& judged) {
    return judged.standing <= Standing::kSlower && judged.standing != Standing::kUnexpectedPass;
  });
  if (!has_news || !task.baseline.moves()) {
    return "";
  }
  return task.rules.accept ? "Accepted: later runs are held to this one."
                           : "What got worse is reported until it is fixed, or accepted by this command with --accept.";
}

void write_lists(const Lists& lists, const Gate& gate, const std::string& prefix) {
  std::vector<Result> judged;
  std::ranges::transform(gate.judgements, std::back_inserter(judged), &Judgement::result);
  for (const auto& [kind, text] : lists.updated_for(judged)) {
    write_file(formatted("{}-{}.txt", prefix, kind), text);
  }
}

void upload(Client& server, const History& history, std::span<const Run> runs, GateOutcome& outcome) {
  const Delivery& delivery = outcome.upload.emplace(deliver(server, history.folder(), runs));
  std::cerr << describe(delivery);
  if (!delivery.refused.empty() || (!delivery.kept.empty() && !delivery.server_away)) {
    throw std::runtime_error("the server did not take every run");
  }
}

}  // namespace

void probe_and_judge(const GateTask& task, GateOutcome& outcome) {
  check_writable(task.write_lists.empty() ? "" : task.write_lists + "-fails.txt");
  const Lists lists(task.lists);
  const auto server = task.server.empty() ? nullptr : std::make_unique<Client>(task.server);
  Machine machine = find_devices_to_probe(task.probe);
  keep_gated_devices(machine, task);
  History history(data_folder());
  // Before the baselines are chosen, since what took a runner down is a failure like any other.
  salvage_dead_probes(history);
  std::map<std::string, Baseline> baselines;
  for (const LocalDevice& local : machine.devices) {
    baselines[build_key(local.device, {})] =
        choose_baseline(task.baseline, local, task.probe.request, history, server.get());
  }
  const auto baseline_of = [&](const Device& device) -> const Baseline& { return baselines.at(build_key(device, {})); };

  ProbeTask probe = task.probe;
  probe.retests_history = task.baseline.follows_history;
  probe.extras = [&](const LocalDevice& local) { return extras_from(baseline_of(local.device), local.device, task); };
  probe.settings.excluded = [&](const Result& planned) {
    return lists.is_skip(lasting_id(planned)) ? std::optional("listed in " + task.lists.skips.filename().string())
                                              : std::nullopt;
  };
  const Probed probed = probe_machine(history, machine, probe);

  for (const Run& run : probed.runs) {
    Gate gate = judge_run(run, baseline_of(run.device), lists, task.rules);
    const Policy policy = recorded_policy(history, {run.device, run.setup, run.capabilities});
    gate.health = policy.health;
    gate.causes = FailureCauses(policy);
    gate.next_step = next_step(gate, task);
    outcome.report.gates.push_back(std::move(gate));
  }
  throw_if_interrupted();
  if (!task.write_lists.empty() && !probed.runs.empty()) {
    write_lists(lists, outcome.report.gates.front(), task.write_lists);
  }
  if (server && task.uploads) {
    upload(*server, history, probed.runs, outcome);
  }
  // With --expect-driver, another driver's trouble is not this job's.
  if (!probed.complete || (!machine.problems.empty() && task.expect_driver.empty())) {
    throw std::runtime_error("a driver or a device could not be used");
  }
}

}  // namespace vkvet
