#include "workflows/doctor/doctor.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "cli/device_options.hpp"
#include "cli/probing.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"
#include "quirks/snapshot/snapshot.hpp"
#include "workflows/doctor/engine.hpp"
#include "workflows/doctor/report.hpp"

namespace vkvet {
namespace {

struct Options {
  std::filesystem::path ggml;
  DeviceChoice choice;
  DoctorSettings settings;
  std::string output;
  bool json = false;
};

struct Examined {
  std::vector<Run> runs;
  bool complete = true;
};

CaseHistory case_history(History& history, const Run& run) {
  Policy policy = recorded_policy(history, {run.device, run.setup, run.capabilities});
  const Transaction db = history.read();
  std::vector<Run> earlier;
  for (const RunSummary& summary : list_runs(db, {.build = build_key(run.device, run.setup), .suite = run.suite})) {
    earlier.push_back(load_run_row(db, summary.row));
  }
  return {std::move(policy), unsettled_cases(earlier)};
}

bool ran_any(const Run& run) { return std::ranges::any_of(run.results, is_verdict, &Result::outcome); }

// Whatever stops it, what was found until then is stored. Returns false after a signal.
bool examine_and_store(History& history, const LocalDevice& device, const DoctorSettings& settings,
                       Examined& examined) {
  Run run{.tool_version = std::string(tool_version()),
          .suite = std::string(kGgmlEngine),
          .device = device.device,
          .setup = current_setup(device.device),
          .capabilities = device.capabilities};
  bool interrupted = false;
  std::optional<GpuLock> lock;
  try {
    lock.emplace(device);
    run.started = utc_now();
    examine(device, settings, case_history(history, run), run);
    if (!ran_any(run)) {
      throw std::runtime_error(
          formatted("zero cases ran; of {}: {}", run.results.front().case_id, run.results.front().detail));
    }
  } catch (const Interrupted&) {
    std::cerr << "Interrupted: the examination is incomplete. What it had found is stored.\n";
    interrupted = true;
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    std::cerr << printable(formatted("vkvet: {}: {}", device.device.name, std::string_view(error.what()))) << '\n';
    examined.complete = false;
  }
  if (ran_any(run)) {
    run.id = make_run_id(run);
    store_runs(history, {&run, 1});
    refresh_policy(history);
    examined.runs.push_back(std::move(run));
  }
  return !interrupted;
}

Exit doctor(Options& options) {
  refuse_policy_layer();
  options.settings.program = find_test_backend_ops(options.ggml);
  options.settings.home = data_folder();
  check_writable(options.output);
  const Machine machine = find_devices(options.choice);
  History history(data_folder());
  catch_interrupts();
  Examined examined{.complete = options.choice.drivers.empty() || machine.problems.empty()};
  for (const LocalDevice& device : machine.devices) {
    if (device.is_software() && !machine.devices.front().is_software() && options.choice.drivers.empty()) {
      std::cerr << formatted("Leaving out {}, as ggml does beside a GPU; --device picks it\n",
                             printable(device.device.name));
    } else if (!examine_and_store(history, device, options.settings, examined)) {
      break;
    }
  }
  const std::string document = dump_json(doctor_json(examined.runs), 1) + '\n';
  if (!options.output.empty() && !examined.runs.empty()) {
    write_file(options.output, document);
  }
  if (options.json) {
    std::cout << document;
  } else {
    for (const Run& run : examined.runs) {
      std::cout << '\n' << doctor_text(run);
    }
  }
  exit_if_interrupted();
  return examined.complete ? Exit::kDone : Exit::kCannotRun;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  DoctorSettings& settings = options->settings;
  command.add_option("--ggml", options->ggml, "ggml's test-backend-ops, or the folder or build tree that has it")
      ->type_name("PATH")
      ->required();
  command
      .add_option("--op", settings.operations, "Operations or globs; by default those of language and diffusion models")
      ->type_name("OP,...")
      ->delimiter(',');
  command.add_option("--params", settings.params, "Only cases whose parameters fit this")->type_name("REGEX");
  command.add_option("--per-op", settings.cases_per_operation, "Cases to run of each operation; 0 for all")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str();
  command
      .add_option_function<unsigned>(
          "--timeout", [&settings](unsigned seconds) { settings.patience = Seconds(seconds); },
          "How long one case may take, with its shaders and its reference")
      ->type_name("SECONDS")
      ->default_str(formatted("{:g}", settings.patience.count()))
      ->check(CLI::Range(1, 86400));
  command.add_flag("--risky", settings.risky, "Also run what is expected to reset the GPU, and search for its cure");
  add_device_options(command, options->choice);
  command.add_option("--output", options->output, "Also write the runs to this file")->type_name("FILE");
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return doctor(*options); };
}

const Verb kDoctor("doctor", "Run ggml's own tests, survive their crashes, and find the switches that cure what fails",
                   "vkvet doctor --ggml llama.cpp/build\n"
                   "vkvet doctor --ggml llama.cpp/build --op MUL_MAT --params 'type_a=q4_K' --per-op 0\n"
                   "eval \"$(vkvet policy --format ggml-env)\"",
                   declare);

}  // namespace
}  // namespace vkvet
