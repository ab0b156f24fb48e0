// Times the kernels that the lookup library picks beside ggml's, on one device. docs/performance.md has the method.

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/json/json_fields.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "bench/kernels/benchmark.hpp"
#include "bench/kernels/report.hpp"
#include "bench/kernels/risk.hpp"
#include "bench/kernels/shapes.hpp"
#include "cli/device_options.hpp"
#include "compute/kernels/catalog.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "workflows/probing/probing.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;

struct Options {
  DeviceChoice device;
  fs::path ggml;
  fs::path policy;
  std::vector<std::string> lists;
  std::vector<std::string> cases;
  std::vector<std::string> verdicts;
  std::vector<std::string> tunings;
  std::optional<std::uint32_t> seed;
  std::size_t drawn = 60;
  double tuning_s = 1;
  bool risky = false;
  fs::path json;
};

std::vector<std::string> cases_to_time(const Options& options, const LocalDevice& device) {
  std::vector<std::string> cases;
  for (const std::string& list : options.lists) {
    std::ranges::copy(case_lists().at(list), std::back_inserter(cases));
  }
  for (const std::string& id : options.cases) {
    cases.push_back(describe_case(id).id);
  }
  if (options.seed || (cases.empty() && options.verdicts.empty())) {
    std::ranges::move(drawn_cases(options.seed.value_or(1), options.drawn, device.is_software()),
                      std::back_inserter(cases));
  }
  return cases;
}

// It goes into the data folder like any other, so that it keeps from what earlier probes found to reset the GPU.
fs::path policy_after_default_probe(const LocalDevice& device) {
  History history(data_folder());
  const ProbeTask task{.tool_version = VKVET_VERSION, .prepares_picks = true};
  if (!probe_machine(history, {.devices = {device}}, task).complete) {
    throw std::runtime_error("the probe did not end");
  }
  exit_if_interrupted();
  return history.folder() / "policy.db";
}

void print_every_tuning(const Options& options, const LocalDevice& device) {
  if (!options.risky) {
    refuse_risky_cases(device, options.tunings);
  }
  const GpuLock lock(device);
  Ours ours(device, 1, options.tuning_s);
  for (const std::string& id : options.tunings) {
    std::cout << ours.every_tuning(id) << std::flush;
  }
}

Figures measure(const Options& options, const LocalDevice& device) {
  const std::vector<std::string> cases = cases_to_time(options, device);
  std::optional<LibraryPicker> picker;
  if (!cases.empty()) {
    picker.emplace(options.policy.empty() ? policy_after_default_probe(device) : options.policy, device);
  }
  if (!options.risky) {
    refuse_risky_cases(device, cases);
    for (const std::string& list : options.verdicts) {
      refuse_risky_cases(device, case_lists().at(list));
    }
  }
  const GpuLock lock(device);
  Ours ours(device, options.seed.value_or(1), options.tuning_s);
  Benchmark benchmark(device, ours, options.ggml);
  // A software device's two sides run back to back, before the machine's speed has drifted.
  const std::size_t at_once = device.is_software() ? 1 : cases.size();
  for (auto first = cases.begin(); first != cases.end(); first += static_cast<std::ptrdiff_t>(at_once)) {
    benchmark.compare_picks({first, first + static_cast<std::ptrdiff_t>(at_once)}, *picker);
  }
  for (const std::string& list : options.verdicts) {
    benchmark.compare_verdicts(list);
  }
  return benchmark.figures();
}

void run(const Options& options) {
  const LocalDevice device = find_devices(options.device).devices.front();
  if (!options.tunings.empty()) {
    print_every_tuning(options, device);
    return;
  }
  if (options.ggml.empty()) {
    std::cerr << "No peer: name a folder with ggml's test-backend-ops and include/ggml.h by --ggml or VKVET_GGML.\n";
  }
  const Figures figures = measure(options, device);
  std::cout << markdown_tables(figures);
  if (!options.json.empty()) {
    write_file(options.json, dump_json(json_fields::write(figures), 2) + '\n');
  }
}

void declare_options(CLI::App& app, Options& options) {
  std::vector<std::string> lists;
  for (const auto& [name, cases] : case_lists()) {
    lists.push_back(name);
  }
  add_device_options(app, options.device);
  app.add_option("--ggml", options.ggml, "A folder with test-backend-ops and include/ggml.h")->envname("VKVET_GGML");
  app.add_option("--policy", options.policy, "Pick from this policy.db, and do not probe first")
      ->check(CLI::ExistingFile);
  app.add_option("--seed", options.seed, "Time shapes of real models, drawn from this seed; by default 1");
  app.add_option("--drawn", options.drawn, "How many to draw")->capture_default_str();
  app.add_option("--list", options.lists, "Time these fixed lists")->check(CLI::IsMember(lists));
  app.add_option("--case", options.cases, "Time these cases");
  app.add_option("--verdict", options.verdicts, "Time a verdict on these lists")->check(CLI::IsMember(lists));
  app.add_option("--tunings", options.tunings, "Only print the time of every tuning of these CASE or CASE@VARIANT");
  app.add_option("--tune", options.tuning_s, "Seconds to search each variant's tunings")->capture_default_str();
  app.add_flag("--risky", options.risky, "Run even if a rule or an earlier probe says that a case resets the GPU");
  app.add_option("--json", options.json, "Write the figures to this file too");
}

}  // namespace
}  // namespace vkvet

int main(int argc, char** argv) try {
  vkvet::Options options;
  CLI::App app("Probes the first device, times the library's picks beside ggml's kernels, and prints Markdown.");
  vkvet::declare_options(app, options);
  CLI11_PARSE(app, argc, argv);
  vkvet::run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkvet-bench: " << error.what() << '\n';
  return 3;
}
