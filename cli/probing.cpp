#include "cli/probing.hpp"

#include <charconv>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/device_options.hpp"
#include "db/errors.hpp"
#include "db/policy_store.hpp"
#include "db/runs.hpp"
#include "probe/care.hpp"
#include "probe/gpu_lock.hpp"
#include "quirks/driver.hpp"
#include "quirks/error.hpp"
#include "quirks/files.hpp"
#include "quirks/run_json.hpp"
#include "quirks/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "quirks/table.hpp"
#include "quirks/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// Unlike CLI::Range, this refuses "nan".
CLI::Validator seconds_from(double least) {
  return {[least](const std::string& text) {
            const double value = std::strtod(text.c_str(), nullptr);
            return value >= least && value <= 86400 ? "" : formatted("{} is not from {} to 86400 seconds", text, least);
          },
          ""};
}

void add_deadline(CLI::App& command, const std::string& name, Seconds& deadline, bool& exact, const std::string& help) {
  const auto set = [&deadline, &exact](double value) {
    deadline = Seconds(value);
    exact = true;
  };
  command.add_option_function<double>(name, set, help)
      ->type_name("SECONDS")
      ->default_str(formatted("{:g}", deadline.count()))
      ->check(seconds_from(0.1));
}

void read_tuning(const std::vector<std::string>& assignments, ProbeRequest& request) {
  for (const std::string& text : assignments) {
    const char* end = text.data() + text.size();
    const std::string name = text.substr(0, text.find('='));
    const auto read = std::from_chars(std::min(end, text.data() + name.size() + 1), end, request.tuning[name]);
    if (read.ec != std::errc() || read.ptr != end) {
      throw InputError(formatted("--tuning {} is not NAME=NUMBER", printable(text)));
    }
  }
}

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
    run.notes["beyond_limits"] = "advertised limits were ignored on request";
  }
  if (const char* layers = std::getenv("VK_LOADER_LAYERS_ALLOW")) {
    run.notes["implicit_layers"] = layers;
  }
  return {device.uuid, std::move(run)};
}

// Stores what a dead probe had measured. Returns the results that were in flight when the machine went down.
std::set<std::string> salvage(History& history, Journal& journal) {
  std::set<std::string> suspects;
  for (const JournalEntry& entry : journal.entries()) {
    if (const auto run = entry.run_so_far(); run && store_runs(history, {&*run, 1}) > 0) {
      std::cerr << formatted("An earlier probe did not end; what it measured is run {}. {}\n", run->id,
                             printable(entry.interruption()));
    }
    if (entry.went_down()) {
      suspects.insert(entry.in_flight);
    }
  }
  refresh_policy(history);
  journal.remove();
  return suspects;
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

void probe_entry(const LocalDevice& device, Journal& journal, std::size_t index, ProbeSettings settings,
                 const std::set<std::string>& suspects) {
  const GpuLock lock(device);
  const Policy policy = local_policy({device.device, current_setup(device.device), device.capabilities});
  settings.home = data_folder();
  settings.reset_risk = [&](const Result& planned) {
    return suspects.contains(planned.id()) ? std::string(kWentDown) : reset_risk(policy, planned);
  };
  probe_device(device, journal, index, settings);
}

Probed work_through(History& history, Journal& journal, const Machine& machine, const ProbeOptions& options,
                    const std::set<std::string>& suspects = {}) {
  catch_interrupts();
  Probed probed{.complete = options.choice.drivers.empty() || machine.problems.empty()};
  bool interrupted = false;
  for (std::size_t index = 0; index < journal.entries().size() && !interrupted; ++index) {
    const JournalEntry& entry = journal.entries()[index];
    const std::optional<Run> partial = entry.run_so_far();
    try {
      if (!entry.is_finished()) {
        probe_entry(device_of(entry, machine), journal, index, options.settings, suspects);
      }
    } catch (const DeviceUnavailable& error) {
      std::cerr << "vkvet: " << error.what() << '\n';
      probed.complete = false;
    } catch (const Interrupted&) {
      interrupted = true;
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

void add_probe_options(CLI::App& command, ProbeOptions& options) {
  ProbeRequest& request = options.request;
  command.add_option("--suite", request.suite, "Which cases to run")
      ->check(CLI::IsMember(std::vector<std::string>(kSuiteNames.begin(), kSuiteNames.end())))
      ->capture_default_str();
  command
      .add_option("--case", request.cases, "Only this CASE, CASE@VARIANT, kernel, or glob over the suite; repeatable")
      ->type_name("ID_OR_GLOB")
      ->allow_extra_args(false);
  add_device_options(command, options.choice);
  command.add_option("--output", options.output, "Also write the runs to this file")->type_name("FILE");
  command.add_flag("--json", options.json, "Print JSON");
  command.add_flag("--risky", options.settings.risky,
                   "Also run what is expected to reset the GPU, and repeat what does");
  command.add_flag("--beyond-limits", request.beyond_limits, "Ignore advertised size limits, which Vulkan forbids");
  command.add_option("--seed", request.seed, "Draws the inputs, and the full suite's shapes")->capture_default_str();
  command.add_option("--rounds", request.rounds, "Time every pass in this many fresh processes")
      ->check(CLI::Range(1, 100));
  command.add_option("--budget", request.budget_s, "Skip a result that is projected to take longer")
      ->type_name("SECONDS")
      ->check(seconds_from(0.001));
  command.add_option("--tune", request.tune_s, "Time to search tile sizes for the slowest cases; 0 for none")
      ->type_name("SECONDS")
      ->check(seconds_from(0));
  command
      .add_option_function<std::vector<std::string>>(
          "--tuning", [&request](const auto& given) { read_tuning(given, request); },
          "A tile or workgroup size to use, as a result's `tuning` names it; repeatable")
      ->type_name("NAME=NUMBER")
      ->allow_extra_args(false);
  Deadlines& deadlines = options.settings.deadlines;
  add_deadline(command, "--compile-timeout", deadlines.compile, deadlines.exact, "How long one shader may compile");
  add_deadline(command, "--run-timeout", deadlines.run, deadlines.exact, "How long a case may go without progress");
}

void check_writable(const fs::path& file) {
  if (file.empty() || fs::is_other(file)) {
    return;
  }
  if (fs::is_directory(file)) {
    throw InputError(formatted("cannot write {}: it is a folder", file.string()));
  }
  if (access(fs::weakly_canonical(fs::absolute(file)).parent_path().c_str(), W_OK | X_OK) != 0) {
    throw InputError(formatted("cannot write {}: {}", file.string(), std::generic_category().message(errno)));
  }
}

Machine find_devices_to_probe(const ProbeOptions& options) {
  const Selection selection(options.request);
  check_writable(options.output);
  if (const char* layers = std::getenv("VK_INSTANCE_LAYERS");
      layers != nullptr && matches_glob("*VKVET_policy*", layers)) {
    throw InputError("the policy layer would hide what a probe has to measure: run this outside `vkvet exec`");
  }
  Machine machine = find_devices(options.choice);
  selection.check_variants(machine.devices);
  return machine;
}

Probed probe_machine(History& history, const Machine& machine, const ProbeOptions& options) {
  std::set<std::string> suspects;
  for (Journal& dead : Journal::abandoned(history.folder())) {
    suspects.merge(salvage(history, dead));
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
  Journal journal(history.folder(), request, std::move(entries));
  return work_through(history, journal, machine, options, suspects);
}

Probed resume_probe(History& history, const ProbeOptions& options) {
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
