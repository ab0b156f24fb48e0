#include "workflows/probing/probing.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/host/environment.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "probe/reports/summary.hpp"
#include "probe/stages/stages.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/privacy.hpp"
#include "quirks/model/setup.hpp"
#include "workflows/probing/early_policy.hpp"
#include "workflows/probing/salvage.hpp"

namespace vkvet {
namespace {

ProbeExtras extras_for(const LocalDevice& device, const ProbeTask& task) {
  return task.extras ? task.extras(device) : ProbeExtras();
}

Run planned_run(const LocalDevice& device, const ProbeTask& task, const Selection& selection) {
  Run run{.started = utc_now(),
          .tool_version = task.tool_version,
          .suite = task.request.suite,
          .seed = task.request.seed,
          .device = device.device,
          .setup = current_setup(device.device),
          .capabilities = device.capabilities,
          .notes = extras_for(device, task).notes,
          .results = selection.plan(device.capabilities)};
  if (task.request.beyond_limits) {
    run.notes[kBeyondLimitsNote] = "advertised limits were ignored on request";
  }
  if (task.request.compile_only || device.device.stub) {
    run.notes[kCompileOnlyNote] =
        device.device.stub ? "nothing was run, since this driver executes nothing" : "nothing was run, on request";
  }
  if (const auto layers = environment_variable("VK_LOADER_LAYERS_ALLOW")) {
    run.notes["implicit_layers"] = without_folders(*layers);
  }
  return run;
}

const LocalDevice& device_of(const JournalEntry& entry, const Machine& machine) {
  const std::string build = build_key(entry.run.device, entry.run.setup);
  const auto device = std::ranges::find_if(machine.devices, [&](const LocalDevice& local) {
    return local.uuid == entry.uuid && build_key(local.device, current_setup(local.device)) == build;
  });
  if (device == machine.devices.end()) {
    throw InputError(formatted("cannot resume: {} is not here with the same driver build and variables",
                               printable(describe(entry.run.device))));
  }
  return *device;
}

// A single pass clears a failure of another build, or of an older vkvet's shader. If that failure comes and goes, the
// pass must be more than one lucky try.
std::uint32_t clean_tries_wanted(const Fault& fault, const Subject& subject, std::string_view tool_version) {
  const Failure& failure = fault.failure;
  const bool is_inherited = fault.driver_build != build_key(subject.device, {}) || fault.setup != subject.setup;
  const bool one_pass_may_clear = is_inherited || failure.origin.tool < tool_order(tool_version);
  const bool comes_and_goes = failure.failures < failure.attempts;
  return one_pass_may_clear && comes_and_goes ? kCleanTriesToClear : failure.clean_tries_needed();
}

Retest retest_of(const Fault& fault, const Subject& subject, std::string_view tool_version) {
  return {.case_id = fault.failure.case_id,
          .variant = fault.variant,
          .tuning = fault.failure.tuning,
          .seed = fault.failure.seed,
          .clean_tries_wanted = clean_tries_wanted(fault, subject, tool_version)};
}

// Stores the run so far if that changes what a runtime is told. It becomes `partial`, which the whole run replaces.
std::string publish_early(History& history, const Run& so_far, const Policy& before, std::optional<Run>& partial) {
  const Policy policy = policy_with_run(history, so_far);
  if (differ_in_a_verdict(before, policy)) {
    partial = store_continued_run(history, so_far, partial);
    refresh_policy(history);
  }
  return first_answers(policy);
}

// `partial` is the part of the entry's run that is in the history.
void probe_entry(History& history, const LocalDevice& device, Journal& journal, std::size_t index,
                 const ProbeTask& task, std::optional<Run>& partial) {
  const Policy policy = recorded_policy(history, {device.device, current_setup(device.device), device.capabilities});
  ProbeSettings settings = task.settings;
  settings.home = history.folder();
  const ProbeExtras extras = extras_for(device, task);
  settings.reset_risk = [&](const Result& planned) {
    const std::optional<std::string> known_here = reset_risk(policy, planned);
    return known_here || !extras.reset_risk ? known_here : extras.reset_risk(planned);
  };
  for (const RuleStatus& status : policy.rules) {
    if (status.rule.min_speedup > 0) {
      settings.cases_of_slowness_rules.emplace(ResultId::parse(status.rule.case_id).case_id);
    }
  }
  settings.retests = extras.retests;
  if (task.retests_history) {
    for (const Fault* fault : retests(policy)) {
      settings.retests.push_back(retest_of(*fault, policy.subject, task.tool_version));
    }
  }
  if (task.prepares_picks) {
    const auto so_far = [&] { return journal.entries()[index].run_so_far().value(); };
    settings.policy_so_far = [&, so_far] { return policy_with_run(history, so_far()); };
    settings.publish_early = [&, so_far] {
      const std::string stored_before = partial ? partial->id : "";
      std::string answers = publish_early(history, so_far(), policy, partial);
      if (partial && partial->id != stored_before) {
        journal.note(index, {{kContinuesNote, partial->id}});
      }
      return answers;
    };
  }
  probe_device(device, journal, index, settings);
}

// Probes one device of the journal, unless that is done, and stores its run. Returns false if it was interrupted.
bool probe_and_store(History& history, Journal& journal, std::size_t index, const Machine& machine,
                     const ProbeTask& task, Probed& probed) {
  const JournalEntry& entry = journal.entries()[index];
  std::optional<Run> partial = entry.run_so_far();
  std::optional<GpuLock> lock;  // Until the run is stored, so that a probe that waits for it learns of a reset.
  bool interrupted = false;
  try {
    if (!entry.is_finished()) {
      const LocalDevice& device = device_of(entry, machine);
      lock.emplace(device);
      probe_entry(history, device, journal, index, task, partial);
    }
  } catch (const DeviceUnavailable& error) {
    std::cerr << "vkvet: " << error.what() << '\n';
    probed.complete = false;
  } catch (const Interrupted&) {
    interrupted = true;
    if (lock && !entry.went_down()) {
      journal.note_stop(index);
    }
  }
  if (const auto run = entry.run_so_far()) {
    probed.runs.push_back(store_continued_run(history, *run, partial));
    refresh_policy(history);
    probed.complete = probed.complete && !run->notes.contains(kIncompleteNote);
  }
  return !interrupted;
}

Probed work_through(History& history, Journal& journal, const Machine& machine, const ProbeTask& task) {
  catch_interrupts();
  Probed probed{.complete = task.choice.drivers.empty() || machine.problems.empty()};
  bool interrupted = false;
  for (std::size_t index = 0; index < journal.entries().size() && !interrupted; ++index) {
    interrupted = !probe_and_store(history, journal, index, machine, task, probed);
  }
  if (!task.output.empty() && !probed.runs.empty()) {
    write_file(task.output, dump_json(runs_document(probed.runs), 1) + '\n');
  }
  if (interrupted) {
    std::cerr << "Interrupted. What was measured is stored; `vkvet probe --resume` goes on from here.\n";
  } else {
    journal.remove();
  }
  return probed;
}

}  // namespace

void refuse_policy_layer() {
  if (policy_layer_is_on()) {
    throw InputError(
        "VK_LAYER_VKVET_policy would hide what has to be measured: run this outside `vkvet exec`, and take the layer "
        "out of VK_INSTANCE_LAYERS and VK_LOADER_LAYERS_ENABLE");
  }
}

Machine find_devices_to_probe(const ProbeTask& task) {
  const Selection selection(task.request);
  check_writable(task.output);
  refuse_policy_layer();
  Machine machine = find_devices(task.choice);
  selection.check_variants(machine.devices);
  return machine;
}

Probed probe_machine(History& history, const Machine& machine, const ProbeTask& task) {
  salvage_dead_probes(history);
  ProbeRequest request = task.request;
  const Selection selection(request);
  request.cases = selection.absolute_cases();
  request.folders->remember();
  std::vector<JournalEntry> entries;
  for (const LocalDevice& device : machine.devices) {
    if (Run run = planned_run(device, task, selection); !run.results.empty()) {
      entries.push_back({.uuid = device.uuid, .run = std::move(run)});
      request.drivers.push_back(device.manifest);
    }
  }
  Journal journal = Journal::create(history.folder(), request, std::move(entries));
  return work_through(history, journal, machine, task);
}

Probed resume_probe(History& history, const ProbeTask& task) {
  refuse_policy_layer();
  check_writable(task.output);
  std::vector<Journal> journals = Journal::abandoned(history.folder());
  if (journals.empty()) {
    throw InputError("there is no interrupted probe to resume in " + history.folder().string());
  }
  Journal& journal = journals.back();
  for (const JournalEntry& entry : journal.entries()) {
    if (!entry.in_flight.empty()) {
      std::cerr << formatted("Resuming: {}\n", printable(entry.interruption()));
    }
  }
  DeviceChoice choice{.drivers = task.choice.drivers};
  if (choice.drivers.empty()) {
    choice.drivers.assign(journal.request().drivers.begin(), journal.request().drivers.end());
  }
  return work_through(history, journal, find_devices(choice), task);
}

}  // namespace vkvet
