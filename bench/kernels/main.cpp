// Times our kernels beside ggml's on one device. docs/performance.md has the method.

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "bench/kernels/ggml.hpp"
#include "bench/kernels/ours.hpp"
#include "bench/kernels/report.hpp"
#include "bench/kernels/risk.hpp"
#include "bench/kernels/shapes.hpp"
#include "cli/device_options.hpp"
#include "compute/kernels/common/case.hpp"
#include "compute/kernels/matmul/matmul.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

struct Options {
  DeviceChoice device;
  std::filesystem::path ggml;
  std::vector<std::string> lists;
  std::vector<std::string> cases;
  std::vector<std::string> verdicts;
  std::vector<std::string> tunings;
  std::optional<std::uint32_t> seed;
  std::size_t drawn = 30;
  double tuning_s = 1;
  bool risky = false;
  std::filesystem::path json;
};

std::uint64_t bytes_moved(const Problem& problem) {
  std::uint64_t bytes = problem.output.bytes();
  for (const Tensor& input : problem.inputs) {
    bytes += input.bytes();
  }
  // Experts that no token chose are not read.
  if (const auto* product = dynamic_cast<const Matmul*>(&problem)) {
    bytes -= problem.inputs[0].bytes() / product->batches * (product->batches - product->matrices_used());
  }
  return bytes;
}

// The cases that share a speed target.
std::string group_of(const Case& parsed) {
  const std::string kernel = Parameters(parsed.id()).kernel();
  const std::uint64_t columns = parsed.problem().columns;
  if (kernel == "matmul" && (columns <= 8 || columns >= 512)) {
    return columns <= 8 ? "mat-vec" : "matmul, n of 512 and more";
  }
  if (kernel == "add" || kernel == "mul" || kernel == "div") {
    return "elementwise";
  }
  return kernel == "im2col3d" ? "im2col" : kernel;
}

Json ratio(const Json& theirs, const Json& ours) {
  return theirs.is_null() || ours.is_null() ? Json() : Json(theirs.get<double>() / ours.get<double>());
}

class Benchmark {
 public:
  Benchmark(const Options& options, const LocalDevice& device)
      : device_(device), ours_(device, options.seed.value_or(1), options.tuning_s) {
    if (!options.ggml.empty()) {
      ggml_.emplace(options.ggml, device);
    }
    const bool software = device.is_software();
    const Case copy(software ? "stream/mib=64" : "stream/mib=1000");
    const Case multiplies(software ? "multiplies/groups=16/steps=4" : "multiplies/groups=8192/steps=128");
    bytes_per_us_ = static_cast<double>(bytes_moved(copy.problem())) / fastest_us(copy.id());
    operations_per_us_ = static_cast<double>(multiplies.problem().operations) / fastest_us(multiplies.id());
    report_ = {{"device", describe(device.device)},
               {"copy_gb_per_s", bytes_per_us_ / 1e3},
               {"multiply_gflop_per_s", operations_per_us_ / 1e3},
               {"cases", Json::array()},
               {"verdicts", Json::array()}};
  }

  // `without` names a feature that neither side may use, and `switches` take it from ggml.
  void compare(const std::vector<std::string>& cases, const std::string& without = "",
               const Environment& switches = {}) {
    std::cerr << "Timing " << count_of(cases.size(), "case") << (ggml_ ? " in ggml, then in vkvet\n" : "\n");
    const auto theirs = ggml_ ? ggml_->time(cases, switches) : std::map<std::string, double>();
    const std::string note = without.empty() ? "" : ", without " + without;
    for (const std::string& id : cases) {
      const Case parsed(id);
      const Result best = ours_.fastest(id, without).value_or(Result{.variant = "none"});
      const Json ggml_us = theirs.contains(id) ? Json(theirs.at(id)) : Json();
      report_["cases"].push_back(
          {{"case", id},
           {"group", group_of(parsed) + note},
           {"variant", best.variant + note},
           {"tuning", best.tuning},
           {"reduced_precision", best.reduced_precision},
           {"us", best.median_us()},
           {"ggml_us", ggml_us},
           {"ratio", ratio(ggml_us, best.median_us())},
           {"floor_us", std::max(static_cast<double>(bytes_moved(parsed.problem())) / bytes_per_us_,
                                 static_cast<double>(parsed.problem().operations) / operations_per_us_)}});
      std::cerr << "  " << dump_json(report_["cases"].back()) << '\n';
      fastest_.try_emplace(id, best);
    }
  }

  // The large products again, with KHR cooperative matrices alone on a device that has more.
  void compare_without_coopmat2(std::vector<std::string> cases) {
    std::erase_if(cases, [](const std::string& id) { return !group_of(Case(id)).starts_with("matmul, n"); });
    if (!cases.empty() && device_.capabilities.has("VK_NV_cooperative_matrix2")) {
      compare(cases, "coopmat2", {{"GGML_VK_DISABLE_COOPMAT2", "1"}});
    }
  }

  void compare_verdicts(const std::string& list) {
    std::cerr << "Timing a verdict on " << list << '\n';
    const std::vector<std::string>& cases = case_lists().at(list);
    std::vector<Result> chosen;
    std::ranges::transform(cases, std::back_inserter(chosen), [&](const std::string& id) {
      return fastest_.contains(id) ? fastest_.at(id) : ours_.fastest(id).value();
    });
    const double seconds = ours_.verdict_seconds(chosen);
    const Json theirs = ggml_ ? Json(ggml_->verdict_seconds(cases)) : Json();
    report_["verdicts"].push_back(
        {{"list", list}, {"s", seconds}, {"ggml_s", theirs}, {"ratio", ratio(theirs, seconds)}});
  }

  const Json& report() {
    report_["failures"] = ours_.failures();
    return report_;
  }

 private:
  double fastest_us(const std::string& id) { return ours_.fastest(id).value().median_us().value(); }

  LocalDevice device_;
  Ours ours_;
  std::optional<Ggml> ggml_;
  double bytes_per_us_;
  double operations_per_us_;
  std::map<std::string, Result> fastest_;
  Json report_;
};

void run(Options options) {
  const LocalDevice device = find_devices(options.device).devices.front();
  const GpuLock lock(device);
  const auto take_care = [&](std::span<const std::string> cases) {
    if (!options.risky) {
      refuse_risky_cases(device, cases);
    }
  };
  if (!options.tunings.empty()) {
    take_care(options.tunings);
    Ours ours(device, 1, options.tuning_s);
    std::ranges::for_each(options.tunings,
                          [&](const std::string& id) { std::cout << ours.every_tuning(id) << std::flush; });
    return;
  }
  if (options.ggml.empty()) {
    std::cerr << "No peer: name a folder with ggml's test-backend-ops and include/ggml.h by --ggml or VKVET_GGML.\n";
  }
  if (options.lists.empty() && options.cases.empty() && (options.verdicts.empty() || options.seed)) {
    options.lists = device.is_software() ? std::vector<std::string>{"software"}
                                         : std::vector<std::string>{"ordinary", "large16",   "large32",
                                                                    "engines",  "attention", "convolution"};
  }
  std::vector<std::string> cases;
  for (const std::string& list : options.lists) {
    std::ranges::copy(case_lists().at(list), std::back_inserter(cases));
  }
  const std::vector<std::string> listed = cases;
  std::ranges::transform(options.cases, std::back_inserter(cases), [](const std::string& id) { return Case(id).id(); });
  if (options.seed) {
    std::ranges::copy(drawn_cases(*options.seed, options.drawn), std::back_inserter(cases));
  }
  take_care(cases);
  std::ranges::for_each(options.verdicts, [&](const std::string& list) { take_care(case_lists().at(list)); });
  Benchmark benchmark(options, device);
  if (device.is_software()) {
    // Each case's two sides run back to back, before the machine's speed has drifted.
    std::ranges::for_each(cases, [&](const std::string& id) { benchmark.compare({id}); });
  } else {
    benchmark.compare(cases);
  }
  benchmark.compare_without_coopmat2(listed);
  std::ranges::for_each(options.verdicts, [&](const std::string& list) { benchmark.compare_verdicts(list); });
  std::cout << markdown_tables(benchmark.report());
  if (!options.json.empty()) {
    write_file(options.json, dump_json(benchmark.report(), 2) + '\n');
  }
}

}  // namespace
}  // namespace vkvet

int main(int argc, char** argv) try {
  vkvet::Options options;
  CLI::App app("Times vkvet's kernels beside ggml's on the first device, and prints Markdown.");
  std::vector<std::string> lists;
  for (const auto& [name, cases] : vkvet::case_lists()) {
    lists.push_back(name);
  }
  vkvet::add_device_options(app, options.device);
  app.add_option("--ggml", options.ggml, "A folder with test-backend-ops and include/ggml.h")->envname("VKVET_GGML");
  app.add_option("--list", options.lists, "Time these fixed lists")->check(CLI::IsMember(lists));
  app.add_option("--case", options.cases, "Time these cases");
  app.add_option("--seed", options.seed, "Also time shapes of real models, drawn from this seed");
  app.add_option("--drawn", options.drawn, "How many to draw")->capture_default_str();
  app.add_option("--verdict", options.verdicts, "Time a verdict on these lists")->check(CLI::IsMember(lists));
  app.add_option("--tunings", options.tunings, "Only print the time of every tuning of these CASE or CASE@VARIANT");
  app.add_option("--tune", options.tuning_s, "Seconds to search each variant's tunings")->capture_default_str();
  app.add_flag("--risky", options.risky, "Run even if a rule or an earlier probe says that a case resets the GPU");
  app.add_option("--json", options.json, "Write the figures to this file too");
  CLI11_PARSE(app, argc, argv);
  vkvet::run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkvet-bench: " << error.what() << '\n';
  return 3;
}
