#include "cli/probing.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/driver.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

JournalEntry new_entry(const LocalDevice& device, const ProbeRequest& request, const Selection& selection) {
  Run run{.started = utc_now(),
          .tool_version = std::string(tool_version()),
          .suite = request.suite,
          .seed = request.seed,
          .device = device.device,
          .setup = current_setup(device.device),
          .capabilities = device.capabilities,
          .results = selection.plan(device.capabilities)};
  if (request.beyond_limits) {
    run.notes[kBeyondLimitsNote] = "advertised limits were ignored on request";
  }
  if (const char* layers = std::getenv("VK_LOADER_LAYERS_ALLOW")) {
    run.notes["implicit_layers"] = layers;
  }
  return {device.uuid, std::move(run)};
}

// Stores what a dead probe had measured.
void salvage(History& history, Journal& journal) {
  for (const JournalEntry& entry : journal.entries()) {
    if (const auto run = entry.run_so_far(); run && store_runs(history, {&*run, 1}) > 0) {
      std::cerr << formatted("An earlier probe did not end; what it measured is run {}. {}\n", run->id,
                             printable(entry.interruption()));
    }
  }
  refresh_policy(history);
  journal.remove();
}

// The run replaces the partial one that an interrupt stored.
void store(History& history, const Run& run, const std::optional<Run>& partial) {
  Transaction db = history.write();
  store_run(db, run);
  try {
    if (partial && partial->id != run.id) {
      retract_run(db, partial->id, "continued as run " + run.id);
    }
  } catch (const NotFound&) {
    std::cerr << "The probe had died before it could store anything; nothing is lost\n";
  }
  db.commit();
}

const LocalDevice& device_of(const JournalEntry& entry, const Machine& machine) {
  const auto device = std::ranges::find_if(machine.devices, [&](const LocalDevice& local) {
    return local.uuid == entry.uuid &&
           build_key(local.device, current_setup(local.device)) == build_key(entry.run.device, entry.run.setup);
  });
  if (device == machine.devices.end()) {
    throw InputError(formatted("cannot resume: {} is not here with the same driver build and variables",
                               printable(describe(entry.run.device))));
  }
  return *device;
}

void probe_entry(History& history, const LocalDevice& device, Journal& journal, std::size_t index,
                 ProbeSettings settings) {
  const Policy policy = recorded_policy(history, {device.device, current_setup(device.device), device.capabilities});
  settings.home = data_folder();
  settings.reset_risk = [&](const Result& planned) { return reset_risk(policy, planned); };
  probe_device(device, journal, index, settings);
}

Probed work_through(History& history, Journal& journal, const Machine& machine, const ProbeOptions& options) {
  catch_interrupts();
  Probed probed{.complete = options.choice.drivers.empty() || machine.problems.empty()};
  bool interrupted = false;
  for (std::size_t index = 0; index < journal.entries().size() && !interrupted; ++index) {
    const JournalEntry& entry = journal.entries()[index];
    const std::optional<Run> partial = entry.run_so_far();
    std::optional<GpuLock> lock;  // Until the run is stored, so that a probe that waits for it learns of a reset.
    try {
      if (!entry.is_finished()) {
        const LocalDevice& device = device_of(entry, machine);
        lock.emplace(device);
        probe_entry(history, device, journal, index, options.settings);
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
      store(history, *run, partial);
      refresh_policy(history);
      probed.runs.push_back(*run);
      probed.complete = probed.complete && !run->notes.contains("incomplete");
    }
  }
  if (!options.output.empty() && !probed.runs.empty()) {
    write_file(options.output, dump_json(runs_document(probed.runs), 1) + '\n');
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

Machine find_devices_to_probe(const ProbeOptions& options) {
  const Selection selection(options.request);
  check_writable(options.output);
  refuse_policy_layer();
  Machine machine = find_devices(options.choice);
  selection.check_variants(machine.devices);
  return machine;
}

Probed probe_machine(History& history, const Machine& machine, const ProbeOptions& options) {
  for (Journal& dead : Journal::abandoned(history.folder())) {
    salvage(history, dead);
  }
  ProbeRequest request = options.request;
  const Selection selection(request);
  std::vector<JournalEntry> entries;
  for (const LocalDevice& device : machine.devices) {
    if (JournalEntry entry = new_entry(device, request, selection); !entry.run.results.empty()) {
      entries.push_back(std::move(entry));
      request.drivers.push_back(device.manifest);
    }
  }
  Journal journal = Journal::create(history.folder(), request, std::move(entries));
  return work_through(history, journal, machine, options);
}

Probed resume_probe(History& history, const ProbeOptions& options) {
  refuse_policy_layer();
  check_writable(options.output);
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
  const auto& drivers = journal.request().drivers;
  const Manifests manifests =
      options.choice.drivers.empty() ? Manifests(drivers.begin(), drivers.end()) : options.choice.drivers;
  return work_through(history, journal, find_devices({manifests}), options);
}

}  // namespace vkvet
